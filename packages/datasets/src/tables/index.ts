export { nameKey } from "./cells.js";
export { openTable, type Row, type Table, type TableOptions } from "./table.js";
