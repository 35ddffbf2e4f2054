/** A folder's name may have spaces. It does not run past the end of a clause or a file's name, or into another path. */
const FOLDERS = /(?<=^|[\s("'“])\/(?! |api\/|v1\/)(?:(?:(?![.:;] |\.[a-z]\w{1,4},? | \/)[^/\n])+\/)+/gi;

/**
 * Leaves only the last name of each absolute path in a message, since the folders above often name a user or a patient.
 * Name the served folder's own files first, with `Folder.shorten`.
 */
export const withoutPaths = (message: string): string => message.replace(FOLDERS, "");
