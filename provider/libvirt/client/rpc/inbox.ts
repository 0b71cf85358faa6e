import { decodeError } from "./errors";
import { type Packet, STATUS } from "./packet";

/** What arrives under one serial: a reply, then for a stream its data, its end and a confirmation. */
export class Inbox {
  private readonly bodies: Buffer[] = [];
  private failure?: Error;
  private wake?: () => void;

  constructor(
    private readonly action: () => string,
    private readonly onData?: (data: Buffer) => void,
  ) {}

  packet({ status, body }: Packet): void {
    if (status === STATUS.error) this.fail(decodeError(body, this.action()));
    else if (status === STATUS.more && body.length > 0) this.onData?.(body);
    else {
      this.bodies.push(body);
      this.wake?.();
    }
  }

  fail(error: Error): void {
    this.failure ??= error;
    this.wake?.();
  }

  throwIfFailed(): void {
    if (this.failure) throw this.failure;
  }

  untilFailed(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = () => this.failure && resolve();
    });
  }

  async next(): Promise<Buffer> {
    for (;;) {
      const body = this.bodies.shift();
      if (body) return body;
      this.throwIfFailed();
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
  }
}
