import { Buffer } from "node:buffer";
import { writeFileSync } from "node:fs";
// @ts-types="npm:@types/write-file-atomic@4.0.3"
import writeFileAtomic from "npm:write-file-atomic@7.0.1";

/** Replaces a file in one step, so that a reader finds the old content or the new and never a part. Follows links. */
export function replaceFile(path: string, content: string | Uint8Array, options: writeFileAtomic.Options = {}): void {
  const bytes = Buffer.from(content);
  // While the library's asynchronous form writes, it answers a signal by ending the process. And on a full disk it takes
  // a short write for a whole one, so the room is claimed first by a call that does notice.
  writeFileAtomic.sync(path, bytes, { ...options, tmpfileCreated: (file) => writeFileSync(file, bytes) });
}
