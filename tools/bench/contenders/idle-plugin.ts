// A plugin that agrees to everything and does nothing. With it, a run costs only what Pulumi itself does.
import { randomUUID } from "node:crypto";
import { Server, ServerCredentials, type sendUnaryData } from "@grpc/grpc-js";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import * as rpc from "@pulumi/pulumi/proto/provider_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { version } from "../../../package.json";

const answers = {
  getPluginInfo: () => new PluginInfo().setVersion(version),
  configure: () => new rpc.ConfigureResponse().setAcceptsecrets(true).setSupportspreview(true),
  check: (request: rpc.CheckRequest) => new rpc.CheckResponse().setInputs(request.getNews()),
  diff: () => new rpc.DiffResponse().setChanges(rpc.DiffResponse.DiffChanges.DIFF_NONE),
  create: (request: rpc.CreateRequest) =>
    new rpc.CreateResponse().setId(randomUUID()).setProperties(request.getProperties()),
  read: (request: rpc.ReadRequest) =>
    new rpc.ReadResponse().setId(request.getId()).setProperties(request.getProperties()).setInputs(request.getInputs()),
  delete: () => new Empty(),
  cancel: () => new Empty(),
};

const server = new Server({ "grpc.enable_channelz": 0 });
const methods = Object.entries(answers).map(([name, answer]) => [
  name,
  (call: { request: never }, reply: sendUnaryData<unknown>) => reply(null, answer(call.request)),
]);
server.addService(ResourceProviderService, Object.fromEntries(methods));
server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (_, port) => console.log(port));
