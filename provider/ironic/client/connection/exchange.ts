import type { Dispatcher } from "undici";
import { formatDuration } from "../../../core/runtime/duration";

/** Far above a page of a thousand nodes, and far below the longest string that Node can make. */
const MOST_BYTES = 128 * 2 ** 20;

export interface HttpRequest {
  method: string;
  /** Below the endpoint, such as "/v1/nodes?limit=1". */
  path: string;
  headers?: Record<string, string>;
  body?: string;
}

export interface HttpResponse {
  status: number;
  /** Names are in lower case. */
  headers: Record<string, string>;
  text: string;
}

export type Outcome = { response: HttpResponse } | { error: unknown; maybeSent: boolean };

/**
 * One request and its whole answer. It rejects only when `signal` aborts.
 * undici's lowest layer needs no streams, and tells exactly whether the request reached a socket.
 */
export function exchange(
  dispatcher: Dispatcher,
  request: HttpRequest & { origin: string },
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Outcome> {
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const response: HttpResponse = { status: 0, headers: {}, text: "" };
    const chunks: Buffer[] = [];
    let bytes = 0;
    let started: Dispatcher.DispatchController | undefined;
    let abandoned: Error | undefined;

    const finish = (outcome: Outcome) => {
      clearTimeout(timer);
      signal.removeEventListener("abort", cancel);
      resolve(outcome);
    };
    const fail = (error: unknown) => finish({ error, maybeSent: started !== undefined });
    const abandon = (why: string, code?: string) => {
      abandoned = Object.assign(new Error(why), { code });
      fail(abandoned);
      started?.abort(abandoned);
    };
    const cancel = () => {
      reject(signal.reason);
      abandon("cancelled");
    };
    const timer = setTimeout(() => abandon(`no answer in ${formatDuration(timeoutMs)}`), timeoutMs);
    signal.addEventListener("abort", cancel);

    // undici sends a GET or PUT again by itself unless told that it is not idempotent.
    dispatcher.dispatch(
      { ...request, idempotent: false },
      {
        onRequestStart(controller) {
          started = controller;
          if (abandoned) controller.abort(abandoned);
        },
        onResponseStart(_, status, headers) {
          response.status = status;
          for (const name in headers) response.headers[name] = String(headers[name]);
        },
        onResponseData(_, chunk) {
          bytes += chunk.length;
          if (bytes > MOST_BYTES) abandon("its answer is over 128 MiB", "ANSWER_TOO_LARGE");
          else chunks.push(chunk);
        },
        onResponseEnd: () => finish({ response: { ...response, text: Buffer.concat(chunks).toString() } }),
        onResponseError: (_, error) => fail(error),
      },
    );
  });
}
