// The sweep asks virsh several times in each case, and starting it for each question took longer than the cases themselves.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";

/** virsh repeats each line that it is given. The quotes keep that copy from being taken for the marks. */
const framed = (commands: string) => `echo '<''<<'; ${commands}\necho '>''>>'\n`;
const ANSWER = /<<<(.*)virsh # echo '>''>>'\n>>>/s;

const quoted = (word: string) => `'${word.replaceAll("'", `'"'"'`)}'`;

/** Interactive virsh processes that stay connected. Each ends when its input does, so none outlives this process. */
export function virshSessions(uri: string) {
  const idle: ChildProcessWithoutNullStreams[] = [];

  function open() {
    const command = 'exec virsh --quiet --keepalive-interval 0 --connect "$0" 2>&1';
    return spawn("sh", ["-c", command, uri], { env: { ...process.env, LC_ALL: "C.UTF-8", TERM: "dumb" } });
  }

  /** What virsh prints, trimmed. One argument is a whole line. Throws if the line's last command fails. */
  async function virsh(...args: string[]): Promise<string> {
    const line = args.length === 1 ? args[0]! : args.map(quoted).join(" ");
    const session = idle.pop() ?? open();
    session.stdin.write(framed(line));
    let printed = "";
    for await (const chunk of session.stdout.setEncoding("utf8").iterator({ destroyOnReturn: false })) {
      printed += chunk;
      if (printed.includes(">>>")) break;
    }
    if (printed.includes(">>>")) idle.push(session);
    const answer = ANSWER.exec(printed)?.[1]?.trim();
    if (answer === undefined || /(^|\n)error: .*$/.test(answer))
      throw new Error(`virsh ${line} failed:\n${answer ?? printed}`);
    return answer.replace(/^error: .*\n/gm, "");
  }

  const close = () => Promise.all(idle.splice(0).map((session) => session.stdin.end() && once(session, "close")));
  return { virsh, close };
}
