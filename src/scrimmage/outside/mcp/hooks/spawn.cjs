// What sitecustomize.py is for Python, this is for Node, where `npm run` puts programs ahead of the shims.
const children = require("child_process");
const fs = require("fs");
const path = require("path");

const spawn = children.spawn;
children.spawn = (program, args, ...rest) => {
  const name = path.basename(String(program)).replace(/^python[\d.]*$/, "python");
  const shim = path.join(__dirname, "shims", name);
  const isServer = name && Array.isArray(args) && !rest[0]?.shell && fs.existsSync(shim);
  return isServer ? spawn(shim, [program, ...args], ...rest) : spawn(program, args, ...rest);
};
require("module").syncBuiltinESMExports();
