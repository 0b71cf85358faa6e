import * as pulumi from "@pulumi/pulumi";
import type { Call, Existing } from "../../core/lifecycle/handlers";
import { messageOf, PartialFailure, ProviderError } from "../../core/runtime/errors";
import { type Bag, child, filterValues, valueAt } from "../../core/runtime/values";
import { secret } from "../../core/schema/secrets";
import { CARRIED, CONTEXT_KEY, type Context, pluginUrn, withoutCarried } from "./context";

/** Drops `undefined`, which Pulumi's host cannot send. */
export const sendable = (bag: Bag): Bag => JSON.parse(JSON.stringify(bag));

/** One call from Pulumi's dynamic host, completed from the hidden input so that it looks like a call to the plugin. */
export class Request {
  readonly context: Context;
  /** The URN that the resource would have under the plugin. */
  readonly urn: string;
  private readonly carried: Bag;
  private logged = Promise.resolve();

  constructor(private readonly properties: Bag) {
    const encoded = properties[CONTEXT_KEY];
    if (typeof encoded !== "string")
      throw new ProviderError(
        `The resource's properties lack "${CONTEXT_KEY}". Declare the resource with a class from pulumi-baremetal/dynamic.`,
      );
    this.context = JSON.parse(encoded);
    this.carried = filterValues(properties, (_, key) => CARRIED.includes(key));
    this.urn = pluginUrn(this.context.urn);
  }

  /** The inputs, with the program's secrets tagged again. */
  get inputs(): Bag {
    const inputs = structuredClone(withoutCarried(this.properties));
    for (const path of this.context.secrets) {
      const [parent, key = ""] = [valueAt(inputs, path.slice(0, -1)), path.at(-1)];
      if (child(parent, key) != null) (parent as Bag)[key] = secret(child(parent, key));
    }
    return inputs;
  }

  /** Properties to return. The engine honours their secret tags, though it sends none. */
  reply(properties: Bag): Bag {
    return sendable({ ...properties, ...this.carried });
  }

  /** Runs one step of the lifecycle, and words its failure for Pulumi's host. */
  async run<T>(step: keyof Context["timeouts"], work: (call: Call) => Promise<T>): Promise<T> {
    try {
      return await work({ urn: this.urn, timeoutSeconds: this.context.timeouts[step], log: this.log });
    } catch (error) {
      const message = this.reword(messageOf(error));
      const failure = new ProviderError(message);
      throw error instanceof PartialFailure ? Object.assign(failure, this.partial(error.result, message)) : failure;
    } finally {
      await this.logged;
    }
  }

  private partial({ id, state }: Existing, message: string) {
    return { id, properties: this.reply(state), reasons: [message] };
  }

  private reword(message: string): string {
    return message.replaceAll(this.urn, () => this.context.urn);
  }

  private readonly log: Call["log"] = (severity, message) => {
    const write = severity === "warning" ? pulumi.log.warn : pulumi.log.info;
    const resource = { urn: pulumi.output(this.context.urn) } as pulumi.Resource;
    const sent = write(this.reword(message), resource, undefined, severity === "progress");
    this.logged = Promise.allSettled([this.logged, sent]).then(() => {});
  };
}
