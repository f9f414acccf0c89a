// Makes ROUNDS temporaries of SIZE floats in one synchronous loop, and prints the peak memory of the process.
import * as tf from 'tapescope'

let x = tf.zeros([Number(process.env.SIZE)])
for (let round = 0; round < Number(process.env.ROUNDS); round++) x = x.add(1)
console.log(JSON.stringify({ last: x.max().item(), peak: process.resourceUsage().maxRSS * 1024 }))
