import { Server, ServerCredentials, type UntypedServiceImplementation } from "@grpc/grpc-js";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import { Engine } from "./engine";
import { type Backend, providerService } from "./service";

const PARENT_CHECK_MS = 250;

// Loaded on first use, so that the engine gets its first answer sooner.
let loading: Promise<Backend> | undefined;
const backend = () => {
  loading ??= import("./backend").then((module) => module.backend);
  return loading;
};

// The engine's address comes last, after any logging and tracing flags.
const engine = new Engine(process.argv.slice(2).at(-1));
const server = new Server({ "grpc.max_receive_message_length": -1, "grpc.enable_channelz": 0 });
server.addService(ResourceProviderService, providerService(engine, backend) as UntypedServiceImplementation);
server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  process.stdout.write(`${port}\n`);
});

// Nothing tells a plugin that the CLI was killed, and it must not go on changing machines for nobody.
const parent = process.ppid;
setInterval(() => {
  if (process.ppid !== parent) process.exit(1);
}, PARENT_CHECK_MS);
