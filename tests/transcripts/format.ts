/** What a command printed. On a pseudo-terminal, both streams are `terminal`. */
export type Outcome = { stdout?: string; stderr?: string; terminal?: string; code: number };

/** `notes` are the comment lines before the command. */
export type Step = { notes: string[]; command: string; outcome: Outcome };

export const STREAMS = ["stdout", "stderr", "terminal"] as const;

const NO_NEWLINE = "\n[no final newline]\n";

const STEP = /^((?:#.*\n)*)\$ (.*)\n([^]*?)^\[exit (\d+)\]$/gm;

/** Reads a recording, or a file of differences, which has the same format. */
export function parseSteps(text: string): Step[] {
  return [...text.matchAll(STEP)].map(([, notes, command, body, code]) => {
    const outcome: Outcome = { code: Number(code) };
    for (const section of body.split(/^(?=\[(?:stdout|stderr|terminal)\]$)/m)) {
      const name = STREAMS.find((name) => section.startsWith(`[${name}]\n`));
      if (name) outcome[name] = section.slice(name.length + 3).replace(NO_NEWLINE, "").replaceAll("\\e", "\x1b");
    }
    return { notes: notes.split("\n").filter(Boolean).map((note) => note.slice(2)), command, outcome };
  });
}

export function formatOutcome(outcome: Outcome): string {
  const sections = STREAMS.filter((name) => outcome[name]).map((name) => {
    const text = outcome[name]!.replaceAll("\x1b", "\\e");
    return `[${name}]\n${text}${text.endsWith("\n") ? "" : NO_NEWLINE}`;
  });
  return `${sections.join("")}[exit ${outcome.code}]\n`;
}
