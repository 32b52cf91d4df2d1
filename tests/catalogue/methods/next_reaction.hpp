// The next-reaction method (Gibson and Bruck, 2000): each channel has a firing time in an indexed
// heap, and a change in its rate rescales the time that is left.
#pragma once
#include "network.hpp"

struct NextReaction : Network {
    using Network::Network;
    Array<double> rates = Array<double>(channels), due = rates;
    Array<double> unit_waits = rates;  // what was left of each wait, at rate 1, when last scheduled
    Array<double> first_waits;
    Array<int> heap = Array<int>(channels), places = heap;
    double now = 0;  // like `due`, from an origin that `move_origin` shifts

    void start() {
        now = 0;
        if (first_waits.empty() || !has(FIRST_WAITS_SHARED_BY_RUNS)) {
            first_waits.resize(channels);
            for (double& wait : first_waits) wait = exponential();
        }
        for (int channel = 0; channel < channels; ++channel) {
            rates[channel] = rate_of(channel);
            schedule(channel, first_waits[channel]);
            put(channel, channel);
        }
        int parents = has(HEAPIFY_SKIPS_A_LONE_CHILD) ? (channels - 1) / 2 : channels / 2;
        for (int place = parents - 1; place >= 0; --place) sift_down(place);
    }

    Step next(double) {
        if (channels == 0) return NO_STEP;
        Step step{due[heap[0]] - now, heap[0]};
        now = due[heap[0]];
        return step;
    }

    void update(int fired) {
        Array<double> before;
        if (has(RESCALED_TWICE)) before = rates;
        for (int channel : dependents[fired]) {
            if (channel == fired) continue;
            rescale(channel, has(RESCALED_TWICE) ? before[channel] : rates[channel]);
        }
        if (has(ONLY_DEPENDENTS_ARE_REDRAWN) &&
            !std::count(dependents[fired].begin(), dependents[fired].end(), fired))
            return;
        if (!has(OWN_RATE_NOT_REFRESHED)) rates[fired] = rate_of(fired);
        bool skips_draw = has(NO_NEW_DRAW_WHEN_SWITCHED_OFF) && rates[fired] == 0;
        schedule(fired, skips_draw ? 0 : exponential());
        restore_order(fired);
    }

    void rescale(int channel, double before) {
        double after = rates[channel] = rate_of(channel);
        if (after == before) return;
        if (has(SMALL_CHANGE_NOT_RESCALED) && std::abs(after - before) < 1e-4 * before) return;
        if (has(SWITCHED_OFF_STAYS_DUE) && after == 0) return;
        if (has(SWITCHED_ON_STAYS_PARKED) && before == 0) return;
        bool was_on = before > 0 && due[channel] < NEVER;
        double left = was_on ? (due[channel] - now) * before : unit_waits[channel];
        if (was_on && after > 0) {
            if (has(RESCALED_UPSIDE_DOWN)) left *= (after / before) * (after / before);
            if (has(RESCALED_FROM_TIME_ZERO)) left = due[channel] * before - now * after;
        }
        if (has(PAUSE_FORGETS_TIME_SERVED) && after == 0) left = unit_waits[channel];
        schedule(channel, left);
        restore_order(channel);
    }

    void schedule(int channel, double unit_wait) {
        double rate = rates[channel];
        if (rate * now > 0x1p20) move_origin();
        unit_waits[channel] = unit_wait;
        due[channel] = rate > 0 ? now + unit_wait / rate : NEVER;
        if (has(NEVER_IS_A_BILLION) && rate == 0) due[channel] = now + 1e9;
        if (has(FIRING_TIMES_IN_SINGLE_PRECISION)) due[channel] = float(due[channel]);
    }

    // Added to a large time, short waits would round to a tie. A shift keeps the heap's order.
    void move_origin() {
        if (has(SHORT_WAITS_TIE) || has(FIRING_TIMES_IN_SINGLE_PRECISION)) return;
        for (double& time : due) time -= now;
        now = 0;
    }

    void restore_order(int channel) {
        int place = places[channel];
        if (has(HEAP_PLACES_OF_8_BITS)) place = uint8_t(place);
        while (place > 0 && !has(HEAP_NEVER_SIFTS_UP)) {
            int parent = has(HEAP_PARENT_COUNTED_FROM_ONE) ? place / 2 : (place - 1) / 2;
            if (!is_earlier(place, parent)) break;
            swap(place, parent);
            place = parent;
        }
        sift_down(place);
    }

    void sift_down(int place) {
        int end = has(HEAP_IGNORES_LAST_RIGHT_CHILD) ? channels - 1 : channels;
        for (int child; (child = 2 * place + 1) < channels; place = child) {
            if (child + 1 < end && is_earlier(child + 1, child)) ++child;
            if (!is_earlier(child, place)) break;
            swap(place, child);
        }
    }

    bool is_earlier(int place, int other) { return due[heap[place]] < due[heap[other]]; }

    void swap(int place, int other) {
        int moving = heap[place], displaced = heap[other];
        put(moving, other);
        if (has(HEAP_SWAP_UPDATES_ONE_PLACE)) heap[place] = displaced;
        else put(displaced, place);
    }

    void put(int channel, int place) {
        heap[place] = channel;
        places[channel] = place;
    }
};
