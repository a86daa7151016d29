// Waiting, and doing a thing less often.

/** Resolves after some milliseconds, or rejects when `signal` aborts. */
export function pause(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => reject(signal.reason);
    signal?.addEventListener("abort", abort);
    setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
  });
}

/** `action`, run at once but at most once in a period. The last call is never lost. */
export function throttled(action, milliseconds) {
  let resting = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (resting) return;
    resting = true;
    while (wanted) {
      wanted = false;
      action();
      await pause(milliseconds);
    }
    resting = false;
  };
}
