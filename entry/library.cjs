// `require` cannot load library.js, which has a top-level await.
const { builtFile } = require('./built.js')

module.exports = require(builtFile('kernel/api/index.js'))
