import { setFlagsFromString } from "node:v8";
import { Server, ServerCredentials, type UntypedServiceImplementation } from "@grpc/grpc-js";
import { ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb";
import { endWithEngine, engineAddress } from "../lifetime";
import { Engine } from "./engine";
import { type Backend, providerService } from "./service";

// Loaded on first use, so that the engine gets its first answer sooner.
let loading: Promise<Backend> | undefined;
const backend = () => {
  loading ??= import("./backend").then((module) => {
    // A fleet's requests wait long enough to reach V8's old space, which by default grows to four times the live data.
    // Set last, since a changed flag makes Node compile its own modules without their cache.
    setFlagsFromString("--heap-growing-percent=50");
    return module.backend;
  });
  return loading;
};

const engine = new Engine(engineAddress);
const server = new Server({ "grpc.max_receive_message_length": -1, "grpc.enable_channelz": 0 });
server.addService(ResourceProviderService, providerService(engine, backend) as UntypedServiceImplementation);
server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  process.stdout.write(`${port}\n`);
});

endWithEngine({ hasCalled: false });
