// The specifier is written out because a script that imports the library does not see this project's import map.
export { default as nacl } from "npm:tweetnacl@1.0.3";
