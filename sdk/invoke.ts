import * as pulumi from "@pulumi/pulumi";

/** Pulumi prints the stack trace of an error unless it is a RunError, and even then where it fails an input. */
function rethrow({ message }: Error): never {
  throw Object.assign(new pulumi.RunError(message), { stack: message });
}

export function invoke<Result>(token: string, args: object, opts?: pulumi.InvokeOptions): Promise<Result> {
  return pulumi.runtime.invoke(token, args, opts).catch(rethrow);
}

/** The engine lets no function return an unknown value, so the provider says `pending` in its place. */
export function invokeOutput<Result>(token: string, args: object, opts?: pulumi.InvokeOutputOptions) {
  const answer = pulumi.recover(pulumi.runtime.invokeOutput<{ pending?: boolean }>(token, args, opts), rethrow);
  return answer.apply((result): unknown => (result.pending ? pulumi.unknown : result)) as pulumi.Output<Result>;
}
