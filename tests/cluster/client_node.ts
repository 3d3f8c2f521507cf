// The real package, for tests only. Its index would load every generated API too.
export { KubeConfig } from "npm:@kubernetes/client-node@2.0.2/dist/config.js";
