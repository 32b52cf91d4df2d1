// The loop that all methods share. A method has `start`, `next` (given the time left) and `update`.
#include <string>

#include "composition_rejection.hpp"
#include "next_reaction.hpp"
#include "rejection.hpp"
#include "sorting_direct.hpp"
#include "sum_tree.hpp"

enum Status { HORIZON, ABSORBED, BUDGET_EXHAUSTED };

struct Reply {  // as in library.py; valid until the thread's next request
    const double* log;  // rows of time, channel and state
    const char* error;
    int64_t is_declined;
};

// A run that never ends would fill the memory of a real simulator. This one stops short of that.
constexpr size_t MOST_LOG_NUMBERS = 100'000'000;

template <class Method> void simulate(const Request& request, std::vector<double>& log) {
    Method method(request);
    const double* counts = method.registers.data();
    int64_t* sample = request.samples;
    for (int64_t run = 0; run < request.runs; ++run) {
        int64_t events = 0, sampled = 0;
        auto sample_before = [&](double time) {
            for (; sampled < request.time_count && request.times[sampled] < time; ++sampled)
                sample = std::copy_n(counts, request.species, sample);
        };
        method.reset_counts();
        method.start();
        for (double time = 0; events != request.budget; ++events) {
            auto [wait, channel] = method.next(request.horizon - time);
            if (method.has(STOPS_WHEN_TIME_STANDS_STILL) && time + wait == time) break;
            time += wait;
            if (!(time < request.horizon)) break;
            sample_before(time);
            method.fire(channel);
            method.update(channel);
            if (request.time_count > 0) continue;
            if (log.size() > MOST_LOG_NUMBERS) throw std::runtime_error("out of memory for events");
            log.insert(log.end(), {time, channel + 1.0});
            log.insert(log.end(), counts, counts + request.species);
        }
        sample_before(NEVER);
        if (request.time_count > 0) continue;
        request.lengths[run] = events;
        Status unabsorbed = events == request.budget ? BUDGET_EXHAUSTED : HORIZON;
        request.statuses[run] = method.is_absorbed() ? ABSORBED : unabsorbed;
    }
}

extern "C" Reply answer(const Request* request) {
    constexpr decltype(&simulate<SumTree>) METHODS[] = {
        simulate<NextReaction>, simulate<CompositionRejection>, simulate<Rejection>,
        simulate<SortingDirect>, simulate<SumTree>,
    };
    thread_local std::vector<double> log;
    thread_local std::string message;
    log.clear();
    try {
        METHODS[request->method](*request, log);
        return {log.data(), nullptr, false};
    } catch (const std::exception& error) {
        message = error.what();
        bool is_declined = dynamic_cast<const std::domain_error*>(&error);
        return {nullptr, message.c_str(), is_declined};
    }
}
