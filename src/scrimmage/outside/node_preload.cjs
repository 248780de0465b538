// Loaded before any Node program of the team. Its fetch and https read no proxy variable, so this leads their
// connections to the run's own socket. Scrimmage writes `socket` and `ports` above these lines.
const net = require("net");
const tls = require("tls");

const LOOPBACK = /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|::1?)$/;

function led(options) {
  const isOutside = options?.host && !LOOPBACK.test(options.host) && ports.includes(Number(options.port));
  return isOutside && !options.path && !options.socket ? { ...options, path: socket } : options;
}

const connect = net.Socket.prototype.connect;
net.Socket.prototype.connect = function (first, ...rest) {
  if (Array.isArray(first)) first[0] = led(first[0]); // As `net.connect` passes them.
  return connect.call(this, led(first), ...rest);
};

// TLS chooses its kind of socket before it connects.
const connectSecurely = tls.connect;
tls.connect = (first, ...rest) => connectSecurely(led(first), ...rest);
