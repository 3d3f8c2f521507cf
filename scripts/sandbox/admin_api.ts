import { Buffer } from "node:buffer";
import type { IncomingMessage } from "node:http";
import { Agent, request } from "node:https";
import { text } from "node:stream/consumers";
import type { SandboxSettings } from "./layout.ts";

export type RequestOptions = { body?: unknown; accept?: string };

/** `body` is the parsed JSON, or the text of any other answer. */
// deno-lint-ignore no-explicit-any
export type Answer<Body = any> = { status: number; body: Body };

/**
 * A minimal administrator's client. It shares no code with the product, so that tests do not check the product with
 * itself. A PATCH is a JSON merge patch. Only a failed connection rejects: callers look at the status.
 */
export class AdminApi {
  readonly #settings: SandboxSettings;
  readonly #agent: Agent;

  constructor(settings: SandboxSettings) {
    this.#settings = settings;
    this.#agent = new Agent({ ca: settings.ca, keepAlive: true, maxSockets: 24 });
  }

  /** Resolves once the headers are in, and leaves the body to the caller. */
  open(method: string, path: string, { body, accept = "application/json" }: RequestOptions = {}) {
    const data = body === undefined ? "" : JSON.stringify(body);
    const headers = {
      accept,
      authorization: `Bearer ${this.#settings.token}`,
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      "content-length": Buffer.byteLength(data),
    };
    const target = { host: "127.0.0.1", port: this.#settings.ports.api, agent: this.#agent };
    return new Promise<IncomingMessage>((resolve, reject) => {
      request({ ...target, method, path, headers }, resolve).on("error", reject).end(data);
    });
  }

  async request(method: string, path: string, options?: RequestOptions): Promise<Answer> {
    const response = await this.open(method, path, options);
    const body = await text(response);
    const isJson = response.headers["content-type"]?.startsWith("application/json");
    return { status: response.statusCode!, body: isJson ? JSON.parse(body) : body };
  }

  /** Creates an object in the collection at `path` and returns it. A refusal throws. */
  async create(path: string, object: object): Promise<Answer["body"]> {
    const { status, body } = await this.request("POST", path, { body: object });
    if (status >= 300) throw new Error(`POST ${path} was answered ${status}: ${body.message ?? body}`);
    return body;
  }

  /** Whether a GET of the path succeeds right now. */
  serves(path: string): Promise<boolean> {
    return this.request("GET", path).then(({ status }) => status === 200, () => false);
  }

  close(): void {
    this.#agent.destroy();
  }
}
