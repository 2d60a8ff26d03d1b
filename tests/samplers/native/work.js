// Uses the CPU in every tier of V8, in its builtins and in its collector.
'use strict';

function leaf(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum = (sum + (i ^ (sum >> 3))) | 0;
  return sum;
}
function middle(n) {
  return leaf(n) + 1;
}
function outer(n) {
  return middle(n) + 1;
}
function fib(n) {
  return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

function builtins(round) {
  const rows = Array.from(
      {length: 500}, (_, i) => ({name: `row ${(i * 7919 + round) % 1000}`}));
  rows.sort((a, b) => a.name < b.name ? -1 : 1);
  return JSON.parse(JSON.stringify(rows))
      .filter((row) => /\d5$/.test(row.name))
      .length;
}

function round(number) {
  const fresh =
      new Function('n', `let s = ${number}; while (n--) s ^= n; return s;`);
  return outer(200000) + fib(22) + builtins(number) + fresh(20000);
}

for (let i = 0; process.cpuUsage().user < 2e6; i++) round(i);
