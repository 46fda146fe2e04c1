// The JSON of the console's HTTP API. Times are in Unix milliseconds, on the server's clock.

export type Status = "alert" | "stale" | "silent" | "stuck" | "held" | "idle" | "waiting" | "working";

export interface Session {
  issuer: string;
  role: "viewer" | "operator" | "supervisor";
  policy: string;
  phrases: string[];
  halt_phrase: string;
  has_tick_period: boolean;
  groups: string[];
  floor?: Floor;
}

export interface Floor {
  width: number;
  height: number;
  /** Each is x, y, width and height. y points down. */
  walls: number[][];
  zones: { name: string; area: number[] }[];
}

export interface StandingOrder {
  text: string;
  issuer: string;
  target: string;
  ends?: number;
}

export interface Robot {
  name: string;
  groups?: string[];
  status: Status;
  since: number;
  goal: string;
  action: string;
  reason: string;
  refusals?: string[];
  standing?: StandingOrder[];
}

export interface Link {
  /** Why no robot's state is current, or empty. */
  error: string;
  shares?: { name: string; state: string }[];
}

export interface OrderRequest {
  target: string;
  text: string;
  overrides?: string;
}

export interface SentOrder extends OrderRequest {
  id: string;
  time: number;
  status: "pending" | "accepted" | "partial" | "refused" | "failed";
  detail: string;
  accepted_count: number;
  refusals?: { detail: string; robots?: string[] }[];
}

export interface Update {
  cursor: string;
  time: number;
  is_complete: boolean;
  link: Link;
  robots?: Robot[];
  group_orders?: StandingOrder[];
  positions?: Record<string, { x: number; y: number }>;
  orders?: SentOrder[];
}

export interface Fact {
  name: string;
  value: string;
  known: boolean;
  list?: boolean;
  stale?: boolean;
  objects?: { name: string; value: string }[][];
}

export interface AuditEntry {
  time: string;
  share: string;
  issuer: string;
  target: string;
  text: string;
  status: string;
  overrides?: string;
  detail?: string;
}
