// usage: node engine.js FOLDER
// Runs the trace processor of the Perfetto UI in FOLDER, which expects a web worker, on standard input and output.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const read = (name) => fs.readFileSync(path.join(process.argv[2], path.basename(name)));

// It fetches its WebAssembly by name.
class LocalRequest {
  open(_method, name) {
    this.response = read(name);
  }
  send() {}
}

const worker = vm.createContext({
  WorkerGlobalScope: class {},
  XMLHttpRequest: LocalRequest,
  location: { href: "worker/" },
  console: { log() {}, warn() {}, error() {} }, // an abort throws, with the last of these messages
  crypto: require("crypto").webcrypto,
  performance,
  setTimeout,
  TextDecoder,
  Uint8Array,
});
worker.self = worker;
vm.runInContext(read("engine_bundle.js").toString(), worker);

const port = { postMessage: (bytes) => process.stdout.write(bytes) };
worker.onmessage({ data: port });
process.stdin.on("data", (bytes) => port.onmessage({ data: bytes }));
