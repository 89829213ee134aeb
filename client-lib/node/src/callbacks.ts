// Calls the app's callbacks so that no failure of one affects another, or the process.

export type Callback<T> = (value: T) => unknown;
export type Report = (error: unknown) => void;

/** Calls each in turn, the next when the last has settled. Returns a promise only if one did. */
export function callEach<T>(
  callbacks: Callback<T>[],
  value: T,
  report: Report,
): Promise<void> | undefined {
  for (const [index, callback] of callbacks.entries()) {
    try {
      const result = callback(value);
      if (typeof (result as Partial<PromiseLike<unknown>> | undefined)?.then === 'function') {
        return Promise.resolve(result)
          .catch(report)
          .then(() => callEach(callbacks.slice(index + 1), value, report));
      }
    } catch (error) {
      report(error);
    }
  }
  return undefined;
}
