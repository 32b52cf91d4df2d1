// A correct Gillespie direct method that speaks ssaref's protocol. It needs only Node.js.
//
// Check it:  ssaref check -- node adapter.js
// Then break a line of it and check again, or make `answer` call a simulator of your own.

// Calls record(time, channel, state) at each event of one path, and returns its status.
function directMethod(model, horizon, budget, draw, record) {
  let time = 0;
  let state = model.initial;
  for (let events = 0; ; events++) {
    const rates = model.rates(state);
    const total = rates.reduce((sum, rate) => sum + rate, 0);
    if (total === 0) return "absorbed";
    if (events === budget) return "budget-exhausted";
    const [exponential, uniform] = draw();
    time += exponential / total;
    if (time >= horizon) return "horizon";
    const channel = pickChannel(rates, uniform * total);
    state = state.map((count, species) => count + model.changes[channel - 1][species]);
    record(time, channel, state);
  }
}

// The first channel, from 1, at which the rates add up to more than the threshold.
function pickChannel(rates, threshold) {
  let partialSum = 0;
  for (let index = 0; index < rates.length; index++) {
    partialSum += rates[index];
    if (threshold < partialSum) return index + 1;
  }
  // A draw of 1, or rounding, ran off the end. Take the last channel that can fire.
  return rates.findLastIndex((rate) => rate > 0) + 1;
}

// Each call gives an exponential and a uniform number. Math.random has no seed, so this is SFC32.
function seededDraws(seed) {
  const state = Uint32Array.of(0, seed, 0, 1);
  function word() {
    const result = (state[0] + state[1] + state[3]++) >>> 0;
    state[0] = state[1] ^ (state[1] >>> 9);
    state[1] = state[2] + (state[2] << 3);
    state[2] = ((state[2] << 21) | (state[2] >>> 11)) + result;
    return result;
  }
  for (let dropped = 0; dropped < 20; dropped++) word();
  // It can give 0, so 1 - uniform() cannot.
  const uniform = () => ((word() >>> 5) * 2 ** 26 + (word() >>> 6)) / 2 ** 53;
  return () => [-Math.log(1 - uniform()), uniform()];
}

function readModel({ species, initial, channels }) {
  // ssaref writes each formula itself, from species, numbers, + - * /, pow, min and max.
  const code = (name) => (species.includes(name) ? `x[${species.indexOf(name)}]` : `Math.${name}`);
  const formulas = channels.map(({ propensity }) => propensity.replace(/\b[A-Za-z]\w*/g, code));
  // A rate of 0 can round to just below 0, as 0.3 - 0.1 * 3 does.
  const rates = formulas.map((formula) => `Math.max(${formula}, 0)`);
  return {
    initial,
    changes: channels.map(({ reactants, products }) => products.map((n, i) => n - reactants[i])),
    rates: new Function("x", `return [${rates}];`),
  };
}

// One run, as its events and its status.
function path(model, horizon, budget, draw) {
  const events = [];
  const status = directMethod(model, horizon, budget, draw, (...event) => events.push(event));
  return { events, status };
}

// One run, as its state at each of the times.
function sample(model, times, draw) {
  const rows = [];
  let state = model.initial;
  directMethod(model, times.at(-1), null, draw, (time, channel, newState) => {
    while (times[rows.length] < time) rows.push(state);
    state = newState;
  });
  while (rows.length < times.length) rows.push(state);
  return rows;
}

// The reply to one request.
function answer({ op, model: message, times, horizon, budget, runs, seed, draws }) {
  const modes = ["samples", "events", "replay"];
  if (op === "hello") return { name: "JavaScript starter", modes, budget: true };
  if (!modes.includes(op)) return { unsupported: `unknown op: ${op}` };
  if (message.channels.some(({ propensity }) => propensity === null)) {
    return { unsupported: "a rate is given only as SBML" };
  }

  const model = readModel(message);
  if (op === "replay") {
    const given = draws.values();
    return path(model, horizon, budget, () => given.next().value);
  }
  const draw = seededDraws(seed);
  const repeat = (run) => Array.from({ length: runs }, run);
  if (op === "events") return { paths: repeat(() => path(model, horizon, budget, draw)) };
  return { samples: repeat(() => sample(model, times, draw)) };
}

// This form of import works whether Node.js takes the file as CommonJS or as a module.
import("node:readline").then(({ createInterface }) => {
  createInterface({ input: process.stdin }).on("line", (line) => {
    try {
      console.log(JSON.stringify(answer(JSON.parse(line))));
    } catch (error) {
      console.log(JSON.stringify({ error: String(error) }));
    }
  });
});
