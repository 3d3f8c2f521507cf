// deno-lint-ignore-file no-import-prefix -- a script that imports the library does not see this project's import map.
export { default as nacl } from "npm:tweetnacl@1.0.3";
