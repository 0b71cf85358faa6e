// Without this file, a fleet's program takes ten times as long to declare its resources: about 50 ms of CPU for each
// Node and its Deployment, in place of 5 ms. Pulumi takes four stack traces for each property, in case a promise leaks.

/**
 * Switches stack traces off for one synchronous constructor. Pulumi still records the resource's place in the source.
 * Returns a function that switches them on again, and gives a stack to an error that was thrown meanwhile.
 */
export function pauseStackTraces(): (error?: unknown) => unknown {
  const limit = Error.stackTraceLimit;
  if (!process.env.PULUMI_DEBUG_PROMISE_LEAKS) Error.stackTraceLimit = 0;
  return function resume(error) {
    Error.stackTraceLimit = limit;
    if (error instanceof Error && !error.stack?.includes("\n    at ")) Error.captureStackTrace(error, resume);
    return error;
  };
}
