# A correct Gillespie direct method that speaks ssaref's protocol. It needs R and jsonlite.
#
# Check it:  ssaref check -- Rscript adapter.R
# Then break a line of it and check again, or make `answer` call a simulator of your own.

# Advances all the runs together, one event at a time, since R is quick only on vectors.
# Returns each run's status, and the run, time and channel of every event, in order of run.
direct_method <- function(model, horizon, budget, runs, exponential, uniform) {
  status <- character(runs)
  logged_run <- logged_time <- logged_channel <- numeric(0)
  run <- seq_len(runs) # The runs that have not stopped. Each has a time, and a row of the state.
  time <- numeric(runs)
  state <- matrix(model$initial, runs, length(model$initial), byrow = TRUE)
  changes <- model$changes
  events <- 0
  repeat {
    rates <- model$rates(state)
    total <- numeric(length(run))
    for (rate in rates) total <- total + rate * (rate > 0) # A rate of 0 can round to just below 0.
    if (events == budget || all(total == 0)) {
      status[run] <- ifelse(total == 0, "absorbed", "budget-exhausted")
      break
    }
    events <- events + 1
    time <- time + exponential(length(run)) / total
    channel <- pick_channel(rates, total, uniform(length(run)) * total)
    going <- total > 0 & time < horizon
    if (!all(going)) {
      status[run[!going]] <- ifelse(total[!going] == 0, "absorbed", "horizon")
      if (!any(going)) break
      run <- run[going]
      time <- time[going]
      channel <- channel[going]
      state <- state[going, , drop = FALSE]
    }
    state <- state + changes[channel, ]
    rows <- length(logged_run) + seq_along(run)
    logged_run[rows] <- run
    logged_time[rows] <- time
    logged_channel[rows] <- channel
  }
  rows <- order(logged_run)
  list(status = status, run = logged_run[rows], time = logged_time[rows],
       channel = logged_channel[rows])
}

# For each run, the first channel at which the rates add up to more than the threshold. If a draw
# of 1, or rounding, runs off the end, it is the last channel that adds to the total.
pick_channel <- function(rates, total, threshold) {
  channel <- 1
  partial_sum <- 0
  for (rate in rates) {
    partial_sum <- partial_sum + rate * (rate > 0)
    channel <- channel + (partial_sum <= threshold) * (partial_sum < total)
  }
  channel
}

read_model <- function(message) {
  # ssaref writes each formula itself, from species, numbers, + - * /, pow, min and max.
  code <- c(sprintf("x[, %d]", seq_along(message$species)), "`^`", "pmin.int", "pmax.int")
  names(code) <- c(unlist(message$species), "pow", "min", "max")
  formulas <- toString(lapply(message$channels, `[[`, "propensity"))
  words <- gregexpr("\\b[A-Za-z]\\w*", formulas, perl = TRUE)
  regmatches(formulas, words) <- list(code[regmatches(formulas, words)[[1]]])
  change <- function(channel) as.double(channel$products) - as.double(channel$reactants)
  list(initial = as.double(message$initial),
       changes = do.call(rbind, lapply(message$channels, change)),
       rates = eval(str2lang(sprintf("function(x) list(%s)", formulas))))
}

# As JSON, the state of each `run` once the log has reached its `row`.
states <- function(model, log, run, row) {
  start <- c(0, cumsum(tabulate(log$run, length(log$status))))[run]
  counts <- lapply(seq_along(model$initial), function(species) {
    gain <- c(0, cumsum(model$changes[log$channel, species]))
    sprintf("%.0f", model$initial[species] + (gain[row + 1] - gain[start + 1]))
  })
  sprintf("[%s]", do.call(paste, c(counts, sep = ",")))
}

# A JSON array for each run. The replies are written here, since jsonlite rounds and is slower.
by_run <- function(texts, run, runs) {
  sprintf("[%s]", vapply(split(texts, factor(as.integer(run), seq_len(runs))), toString, ""))
}

# Each run, as its events and its status.
paths <- function(model, log) {
  after <- states(model, log, log$run, seq_along(log$run))
  events <- sprintf("[%.17g,%d,%s]", log$time, log$channel, after)
  sprintf('{"events":%s,"status":"%s"}', by_run(events, log$run, length(log$status)), log$status)
}

# Each run, as its state at each of the times.
samples <- function(model, log, times) {
  runs <- length(log$status)
  run <- rep(seq_len(runs), each = length(times))
  first_to_see <- findInterval(log$time, times, left.open = TRUE) + 1
  row <- cumsum(tabulate((log$run - 1) * length(times) + first_to_see, length(run)))
  by_run(states(model, log, run, row), run, runs)
}

# The reply to one request, as JSON.
answer <- function(request) {
  op <- request$op
  if (op == "hello") {
    return('{"name":"R starter","modes":["samples","events","replay"],"budget":true}')
  }
  if (!op %in% c("samples", "events", "replay")) return(refusal("unsupported", "unknown op"))
  if (any(vapply(request$model$channels, function(each) is.null(each$propensity), NA))) {
    return(refusal("unsupported", "a rate is given only as SBML"))
  }

  model <- read_model(request$model)
  budget <- if (is.null(request$budget)) Inf else request$budget
  if (op == "replay") {
    draws <- as.double(unlist(request$draws))
    used <- 0
    given <- function(count) draws[[used <<- used + 1]]
    return(paths(model, direct_method(model, request$horizon, budget, 1, given, given)))
  }
  set.seed(request$seed)
  times <- as.double(request$times)
  log <- direct_method(model, max(times, request$horizon), budget, request$runs, rexp, runif)
  if (op == "events") return(sprintf('{"paths":[%s]}', toString(paths(model, log))))
  sprintf('{"samples":[%s]}', toString(samples(model, log, times)))
}

refusal <- function(kind, why) jsonlite::toJSON(setNames(list(why), kind), auto_unbox = TRUE)

input <- file("stdin", "r")
while (length(line <- readLines(input, n = 1, encoding = "UTF-8"))) {
  failure <- function(error) refusal("error", conditionMessage(error))
  writeLines(tryCatch(answer(jsonlite::parse_json(line)), error = failure))
  flush(stdout())
}
