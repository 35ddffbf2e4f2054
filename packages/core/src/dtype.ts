export type FloatType = "float32" | "bfloat16";
export type DType = FloatType | "int32";

/** What weights may be stored as. Loading converts them to the engine's type. */
export type StoredType = FloatType | "float16";

export const BYTES_PER_ELEMENT: Record<DType | StoredType, number> = { float32: 4, bfloat16: 2, float16: 2, int32: 4 };
