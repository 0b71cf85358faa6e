// What stands between a client and Ironic on real sites.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { type AddressInfo, connect, type Socket } from "node:net";

function relay(target: string, request: http.IncomingMessage, response: http.ServerResponse) {
  const upstream = http.request(target, { method: request.method, headers: request.headers, agent: false }, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
  );
  request.pipe(upstream.on("error", () => response.writeHead(502).end()));
}

async function listen(server: http.Server, ip: string) {
  const sockets = new Set<Socket>();
  server.on("connection", (socket) => sockets.add(socket));
  await once(server.listen(0, ip), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    host: `${ip.includes(":") ? `[${ip}]` : ip}:${port}`,
    connections: () => sockets.size,
    stop() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}

/** A web server in front of `upstream`: under a path prefix, on IPv6, or with TLS. */
export async function startFront(
  upstream: string,
  options: { prefix?: string; ip?: string; tls?: https.ServerOptions },
) {
  const { prefix = "", ip = "127.0.0.1", tls } = options;
  const server = tls ? https.createServer(tls) : http.createServer();
  server.on("request", (request, response) => {
    const path = request.url ?? "";
    if (path.startsWith(`${prefix}/`)) relay(upstream + path.slice(prefix.length), request, response);
    else response.writeHead(404).end();
  });
  const listener = await listen(server, ip);
  return { ...listener, endpoint: `${tls ? "https" : "http"}://${listener.host}${prefix}` };
}

/** A host name that only the lab's forward proxy knows. Loopback itself is never proxied. */
export const BEHIND_PROXY = "behind-proxy.test";

/** The kind of proxy that HTTP_PROXY names. It takes BEHIND_PROXY for 127.0.0.1, and reaches nothing else. With `status`, it gives that answer instead. */
export async function startForwardProxy(status?: number) {
  const requests: { target: string; login?: string }[] = [];
  function refusalOf({ url = "", headers }: http.IncomingMessage) {
    const login = headers["proxy-authorization"]?.replace("Basic ", "");
    requests.push({ target: url, login: login && Buffer.from(login, "base64").toString() });
    return status ?? (url.replace("http://", "").startsWith(`${BEHIND_PROXY}:`) ? undefined : 403);
  }
  const server = http.createServer((request, response) => {
    const refusal = refusalOf(request);
    if (refusal) response.writeHead(refusal).end();
    else relay((request.url ?? "").replace(BEHIND_PROXY, "127.0.0.1"), request, response);
  });
  server.on("connect", (request, client) => {
    const refusal = refusalOf(request);
    client.on("error", () => {});
    if (refusal) return void client.end(`HTTP/1.1 ${refusal} Refused\r\n\r\n`);
    const upstream = connect(Number(request.url?.split(":")[1]), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 OK\r\n\r\n");
      client.pipe(upstream).pipe(client);
    });
    upstream.on("error", () => client.destroy());
  });
  const listener = await listen(server, "127.0.0.1");
  return { ...listener, url: `http://${listener.host}`, requests };
}
