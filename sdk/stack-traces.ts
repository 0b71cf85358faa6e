/**
 * Pulumi takes four stack traces for each property of a resource, in case a promise leaks, and maps each to its source.
 * That is most of the time that a fleet's program takes. A resource's own place in the source is recorded regardless.
 * Returns a function that resumes, and gives an error that was thrown meanwhile a stack.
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
