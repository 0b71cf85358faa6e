import { Metadata, type StatusObject, status } from "@grpc/grpc-js";
import { CheckFailure, ErrorResourceInitFailed } from "@pulumi/pulumi/proto/provider_pb";
import { Status } from "@pulumi/pulumi/proto/status_pb";
import { Any } from "google-protobuf/google/protobuf/any_pb";
import { Struct } from "google-protobuf/google/protobuf/struct_pb";
import { messageOf, PartialFailure } from "../../core/runtime/errors";
import { type Bag, isBag, mapValues, UNKNOWN } from "../../core/runtime/values";
import type { Failure } from "../../core/schema/validate";

// The engine has a stand-in of its own for an unknown boolean, number, array and object.
const TYPED_UNKNOWNS = new Set([
  "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
  "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
  "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
  "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
]);

function unifyUnknowns(value: unknown): unknown {
  if (typeof value === "string") return TYPED_UNKNOWNS.has(value) ? UNKNOWN : value;
  if (Array.isArray(value)) return value.map(unifyUnknowns);
  return isBag(value) ? mapValues(value, unifyUnknowns) : value;
}

export function fromStruct(struct: Struct | undefined): Bag {
  return unifyUnknowns(struct?.toJavaScript() ?? {}) as Bag;
}

export function toStruct(bag: Bag): Struct {
  // The round trip drops `undefined`, which a Struct cannot hold.
  return Struct.fromJavaScript(JSON.parse(JSON.stringify(bag)));
}

export function toFailures(failures: Failure[]): CheckFailure[] {
  return failures.map(({ property, reason }) => new CheckFailure().setProperty(property).setReason(reason));
}

/** A partial result travels in the error's trailer. */
export function toStatus(error: unknown, inputs: Struct | undefined): Partial<StatusObject> {
  const details = messageOf(error);
  const metadata = new Metadata();
  if (error instanceof PartialFailure) {
    const { id, state } = error.result;
    const partial = new ErrorResourceInitFailed()
      .setId(id)
      .setProperties(toStruct(state))
      .setInputs(inputs)
      .setReasonsList([details]);
    const packed = new Any();
    packed.pack(partial.serializeBinary(), "pulumirpc.ErrorResourceInitFailed");
    const trailer = new Status().setCode(status.UNKNOWN).setMessage(details).setDetailsList([packed]);
    metadata.set("grpc-status-details-bin", Buffer.from(trailer.serializeBinary()));
  }
  return { code: status.UNKNOWN, details, metadata };
}
