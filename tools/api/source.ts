// Finds what a package declares by its name, so that the generated tables survive a file's move.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";
import { ROOT } from "../workspace.js";

export interface Field {
  /** With dots, for a field of a nested object. */
  name: string;
  type: string;
  optional: boolean;
  comment: string;
}

const sourceFolder = (folder: string): string => join(ROOT, "packages", folder, "src");

export class Sources {
  private readonly program: ts.Program;
  private readonly checker: ts.TypeChecker;

  /** `folders` are those of packages, such as `datasets`. */
  constructor(folders: readonly string[]) {
    const entries = folders.map((folder) => join(sourceFolder(folder), "index.ts"));
    this.program = ts.createProgram(entries, { strict: true, module: ts.ModuleKind.NodeNext });
    this.checker = this.program.getTypeChecker();
  }

  /** What any file of the package exports under this name, public or not. */
  declaration(folder: string, name: string): ts.Declaration {
    for (const file of this.program.getSourceFiles()) {
      if (!file.fileName.startsWith(sourceFolder(folder))) continue;
      const symbol = this.checker.getSymbolAtLocation(file)?.exports?.get(ts.escapeLeadingUnderscores(name));
      if (symbol && !(symbol.flags & ts.SymbolFlags.Alias)) return symbol.declarations![0]!;
    }
    throw new Error(`No file of packages/${folder} exports ${name}. If it was renamed, update tools/api/tables.ts.`);
  }

  async value<Value>(folder: string, name: string): Promise<Value> {
    const url = pathToFileURL(this.declaration(folder, name).getSourceFile().fileName);
    return ((await import(url.href)) as Record<string, Value>)[name]!;
  }

  comment(folder: string, name: string): string {
    return this.commentOf(this.checker.getSymbolAtLocation(ts.getNameOfDeclaration(this.declaration(folder, name))!)!);
  }

  /** The doc comment of each constant that an array literal lists, alone or as the argument of a call. */
  elementComments(folder: string, name: string): string[] {
    const { initializer } = this.declaration(folder, name) as ts.VariableDeclaration;
    return (initializer as ts.ArrayLiteralExpression).elements.map((element) => {
      const symbol = this.checker.getSymbolAtLocation(ts.isCallExpression(element) ? element.arguments[0]! : element)!;
      return this.commentOf(symbol.flags & ts.SymbolFlags.Alias ? this.checker.getAliasedSymbol(symbol) : symbol);
    });
  }

  /** Also of a type that zod infers, which TypeDoc shows only as `z.infer<…>`. */
  fields(folder: string, name: string): Field[] {
    const declaration = this.declaration(folder, name);
    return this.fieldsOf(this.checker.getTypeAtLocation(declaration), declaration.getSourceFile());
  }

  /** In the order of the source, with those that come from another file than `home` last. */
  private fieldsOf(parent: ts.Type, home: ts.SourceFile, prefix = ""): Field[] {
    const { checker } = this;
    const position = ({ declarations: [first] = [] }: ts.Symbol): number =>
      (first?.pos ?? 0) + (first?.getSourceFile() === home ? 0 : home.end);
    const properties = [...parent.getProperties()].sort((a, b) => position(a) - position(b));
    return properties.flatMap((property) => {
      const [name, type] = [prefix + property.name, checker.getTypeOfSymbol(property)];
      const text = checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation);
      const isObject = text.startsWith("{") && !checker.isArrayType(type.getNonNullableType());
      const inner = isObject ? this.fieldsOf(type.getNonNullableType(), home, `${name}.`) : [];
      const expanded = inner.some(({ comment }) => comment);
      const field = {
        name,
        type: expanded ? "object" : text.replaceAll(" | undefined", ""),
        optional: Boolean(property.flags & ts.SymbolFlags.Optional),
        comment: this.commentOf(property),
      };
      return expanded ? [field, ...inner] : [field];
    });
  }

  private commentOf(symbol: ts.Symbol): string {
    return ts.displayPartsToString(symbol.getDocumentationComment(this.checker));
  }
}
