import type { handleUnaryCall } from "@grpc/grpc-js";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import type { IResourceProviderServer } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as rpc from "@pulumi/pulumi/proto/provider_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import type { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { version } from "../../../package.json";
import type { Diff } from "../../core/lifecycle/diff";
import type { Call, Handlers } from "../../core/lifecycle/handlers";
import { type Bag, formatPath } from "../../core/runtime/values";
import type { Engine } from "./engine";
import { fromStruct, toFailures, toStatus, toStruct } from "./wire";

export interface Backend {
  handlers: Handlers;
  schema(): string;
  checkConfig(call: Call, olds: Bag, news: Bag): Promise<ReturnType<Handlers["checkConfig"]>>;
  configure(given: Bag, name: string, urn: string): Promise<void>;
}

/** What the requests about a resource have in common. */
interface Request {
  getUrn?(): string | undefined;
  getTimeout?(): number;
  getPreview?(): boolean;
}

/** Pulumi's ResourceProvider service. DiffConfig is left out: the engine's default then never replaces. */
export function providerService(engine: Engine, backend: () => Promise<Backend>): Partial<IResourceProviderServer> {
  function method<In extends object, Out>(
    answer: (request: In, handlers: Handlers, call: Call) => Out | Promise<Out>,
    inputsOf?: (request: In) => Struct | undefined,
  ): handleUnaryCall<In, Out> {
    return async (unary, reply) => {
      const about: Request = unary.request;
      const urn = about.getUrn?.() ?? "";
      const { log, flushed } = engine.logFor(urn);
      const cancellation = new AbortController();
      const cancel = () => cancellation.abort();
      unary.on("cancelled", cancel);
      const call = {
        urn,
        log,
        signal: cancellation.signal,
        timeoutSeconds: about.getTimeout?.(),
        preview: about.getPreview?.(),
      };
      try {
        const response = await answer(unary.request, (await backend()).handlers, call);
        await flushed();
        reply(null, response);
      } catch (error) {
        await flushed();
        reply(toStatus(error, inputsOf?.(unary.request)));
      } finally {
        // gRPC also reports a finished call as cancelled, and an abort costs a stack trace.
        unary.off("cancelled", cancel);
      }
    };
  }

  return {
    getPluginInfo: (_, reply) => reply(null, new PluginInfo().setVersion(version)),
    attach: ({ request }, reply) => {
      engine.address = request.getAddress();
      reply(null, new Empty());
    },
    getSchema: method(async () => new rpc.GetSchemaResponse().setSchema((await backend()).schema())),
    cancel: method((_, handlers) => {
      handlers.cancel();
      return new Empty();
    }),

    checkConfig: method(async (request, _, call) =>
      checkResponse(
        await (await backend()).checkConfig(call, fromStruct(request.getOlds()), fromStruct(request.getNews())),
      ),
    ),
    configure: method(async (request, _, { urn }) => {
      await (await backend()).configure(fromStruct(request.getArgs()), request.getName() ?? "", urn);
      return new rpc.ConfigureResponse().setAcceptsecrets(true).setSupportspreview(true);
    }),
    invoke: method(async (request, handlers, call) => {
      const { result, failures } = await handlers.invoke(request.getTok(), fromStruct(request.getArgs()), call);
      return new rpc.InvokeResponse().setReturn(toStruct(result)).setFailuresList(toFailures(failures));
    }),

    check: method(async (request, handlers, { urn }) =>
      checkResponse(await handlers.check(urn, fromStruct(request.getNews()))),
    ),
    diff: method((request, handlers, { urn }) => {
      const existing = { id: request.getId(), state: fromStruct(request.getOlds()) };
      return diffResponse(handlers.diff(urn, existing, fromStruct(request.getNews()), request.getIgnorechangesList()));
    }),
    create: method(
      async (request, handlers, call) => {
        const { id, state } = await handlers.create(call, fromStruct(request.getProperties()));
        return new rpc.CreateResponse().setId(id).setProperties(toStruct(state));
      },
      (request) => request.getProperties(),
    ),
    read: method(async (request, handlers, call) => {
      const existing = { id: request.getId(), state: fromStruct(request.getProperties()) };
      const read = await handlers.read(call, existing, fromStruct(request.getInputs()));
      const response = new rpc.ReadResponse();
      return read
        ? response.setId(read.id).setProperties(toStruct(read.state)).setInputs(toStruct(read.inputs))
        : response;
    }),
    update: method(
      async (request, handlers, call) => {
        const existing = { id: request.getId(), state: fromStruct(request.getOlds()) };
        const { state } = await handlers.update(
          call,
          existing,
          fromStruct(request.getNews()),
          request.getIgnorechangesList(),
        );
        return new rpc.UpdateResponse().setProperties(toStruct(state));
      },
      (request) => request.getNews(),
    ),
    delete: method(async (request, handlers, call) => {
      await handlers.delete(call, { id: request.getId(), state: fromStruct(request.getProperties()) });
      return new Empty();
    }),
  };
}

function checkResponse({ inputs, failures }: ReturnType<Handlers["checkConfig"]>): rpc.CheckResponse {
  return new rpc.CheckResponse().setInputs(toStruct(inputs)).setFailuresList(toFailures(failures));
}

const { Kind } = rpc.PropertyDiff;
const KINDS = {
  add: [Kind.ADD, Kind.ADD_REPLACE],
  update: [Kind.UPDATE, Kind.UPDATE_REPLACE],
  delete: [Kind.DELETE, Kind.DELETE_REPLACE],
} as const;

function diffResponse({ differences, changed, deleteFirst }: Diff): rpc.DiffResponse {
  const keysOf = (some: typeof differences) => [...new Set(some.map(({ path }) => String(path[0])))];
  const { DIFF_SOME, DIFF_NONE } = rpc.DiffResponse.DiffChanges;
  const response = new rpc.DiffResponse()
    .setChanges(changed ? DIFF_SOME : DIFF_NONE)
    .setDiffsList(keysOf(differences))
    .setReplacesList(keysOf(differences.filter(({ replaces }) => replaces)))
    .setDeletebeforereplace(deleteFirst)
    .setHasdetaileddiff(true);
  for (const { path, kind, replaces, drift } of differences) {
    // The engine shows the old value from the old inputs or from the state. Only the state knows of drift.
    const shown = new rpc.PropertyDiff().setKind(KINDS[kind][replaces ? 1 : 0]).setInputdiff(!drift);
    response.getDetaileddiffMap().set(formatPath(path), shown);
  }
  return response;
}
