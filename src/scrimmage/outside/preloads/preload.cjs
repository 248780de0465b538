// Loaded before any Node program of the team. It does for Node what sitecustomize.py does for Python.
const fs = require("fs");
const path = require("path");

const LOOPBACK = /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|::1?)$/;
const SHIMS = path.join(__dirname, "shims");
const PROXY = path.join(__dirname, "proxy");
const ANY_SERVER = path.join(SHIMS, ".server");
const IS_SEALED = fs.existsSync(path.join(__dirname, "improvised"));
const SOCKET = path.join(__dirname, "..", "node");

// Node's fetch and https read no proxy variable.
function leadConnections() {
  const net = require("net");
  const tls = require("tls");
  const [, ...ports] = fs.readFileSync(PROXY, "utf8").split(" ");

  function led(options) {
    const isOutside = options?.host && !LOOPBACK.test(options.host) && !options.path && !options.socket;
    if (isOutside && ports.includes(String(options.port))) return { ...options, path: SOCKET };
    return isOutside && IS_SEALED ? { ...options, path: `${SOCKET}-is-closed` } : options;
  }

  // Database clients write `connect(port, host)`.
  function withOptions(first, rest) {
    if (typeof first === "object" || typeof rest[0] !== "string") return [first, ...rest];
    const [host, ...more] = rest;
    const options = typeof more[0] === "object" ? more.shift() : {};
    return [{ port: first, host, ...options }, ...more];
  }

  const connect = net.Socket.prototype.connect;
  net.Socket.prototype.connect = function (first, ...rest) {
    [first, ...rest] = withOptions(first, rest);
    if (Array.isArray(first)) first[0] = led(first[0]); // As `net.connect` passes them.
    return connect.call(this, led(first), ...rest);
  };

  // TLS chooses its kind of socket before it connects.
  const connectSecurely = tls.connect;
  tls.connect = (first, ...rest) => {
    [first, ...rest] = withOptions(first, rest);
    return connectSecurely(led(first), ...rest);
  };
}

// `npm run` puts programs ahead of the shims.
function leadServers() {
  const children = require("child_process");
  const spawn = children.spawn;
  children.spawn = (program, args, ...rest) => {
    const name = path.basename(String(program)).replace(/^python[\d.]*$/, "python");
    const isInAClient = IS_SEALED && /modelcontextprotocol|mcp-stdio/.test(new Error().stack);
    const shim = isInAClient ? ANY_SERVER : path.join(SHIMS, name);
    const isServer = name && Array.isArray(args) && !rest[0]?.shell && fs.existsSync(shim);
    return isServer ? spawn(shim, [program, ...args], ...rest) : spawn(program, args, ...rest);
  };
}

if (fs.existsSync(SOCKET)) leadConnections();
if (fs.existsSync(SHIMS)) leadServers();
require("module").syncBuiltinESMExports();
