export interface Query {
  ask: string;
}
