// The specifier is written out because a script that imports the library does not see this project's import map.
// @ts-types="npm:@types/js-yaml@4.0.9"
export { dump, load, loadAll, type LoadOptions, Schema, Type, YAMLException } from "npm:js-yaml@4.3.3";
