// The composition-rejection method (Slepoy, Thompson and Plimpton, 2008): rates between two powers
// of 2 form a group. A linear search picks the group, and rejection picks a member.
#pragma once
#include "running_sum.hpp"

struct CompositionRejection : Network {
    using Network::Network;
    static constexpr int OFF = -1, LEAST_EXPONENT = -1075, EXPONENTS = 2100;
    struct Group {
        Array<int> members;
        RunningSum sum;
        double bound = 0;
        bool is_listed = false;
    };
    Array<Group> groups = Array<Group>(EXPONENTS);
    Array<int> listed;  // the groups that have members
    Array<double> rates = Array<double>(channels);
    Array<int> homes = Array<int>(channels), slots = homes;  // each channel's group and place

    void start() {
        for (int home : listed) {
            groups[home].members.clear();
            groups[home].is_listed = false;
            if (!has(GROUP_SUMS_KEPT_BETWEEN_RUNS)) groups[home].sum = {};
        }
        listed.clear();
        for (int channel = 0; channel < channels; ++channel) {
            rates[channel] = rate_of(channel);
            join(channel, home_of(rates[channel]));
        }
    }

    Step next(double) {
        double total = 0;
        for (int home : listed) total += sum_of(groups[home]);
        if (total <= 0) return NO_STEP;
        double wait = exponential() / total;
        Group* group = &pick_group(total);
        for (;;) {
            double draw = uniform();
            int choices = group->members.length() - has(LAST_MEMBER_NEVER_PICKED);
            int channel = group->members[int(draw * choices)];
            if (!has(ONE_DRAW_PICKS_AND_ACCEPTS)) draw = uniform();
            if (draw * group->bound < rates[channel]) return {wait, channel};
            if (has(REJECTION_PICKS_A_NEW_GROUP)) group = &pick_group(total);
        }
    }

    void update(int fired) {
        for (int channel : dependents[fired]) {
            double rate = rate_of(channel);
            int home = home_of(rate);
            if (home != homes[channel]) {
                leave(channel);
                rates[channel] = rate;
                join(channel, home);
            } else if (home != OFF) {
                if (!has(SUM_CHANGES_ONLY_ON_A_MOVE))
                    groups[home].sum.replace(rates[channel], rate);
                rates[channel] = rate;
            }
        }
    }

    double sum_of(Group& group) {
        if (group.sum.is_spoilt() && !has(EMPTY_GROUP_KEEPS_ITS_RESIDUE)) {
            group.sum = {};
            for (int channel : group.members) group.sum.value += rates[channel];
        }
        return group.sum.value;
    }

    Group& pick_group(double total) {
        double target = uniform() * total;
        for (int home : listed)
            if ((target -= groups[home].sum.value) < 0) return groups[home];
        return groups[listed.back()];
    }

    // The group of the least power of 2 that is above the rate.
    int home_of(double rate) {
        if (rate == 0 || (has(RATES_BELOW_THE_GROUPS_DROPPED) && rate < 0x1p-40)) return OFF;
        int exponent = std::ilogb(rate) + 1;
        if (has(GROUP_EXPONENT_ROUNDED)) exponent = std::lround(std::log2(rate));
        if (has(TOP_GROUP_TAKES_ALL_ABOVE)) exponent = std::min(exponent, 30);
        if (has(BOTTOM_GROUP_TAKES_ALL_BELOW)) exponent = std::max(exponent, -64);
        return exponent - LEAST_EXPONENT;
    }

    void join(int channel, int home) {
        homes[channel] = home;
        if (home == OFF) return;
        Group& group = groups[home];
        if (!group.is_listed) {
            group.is_listed = true;
            group.bound = std::ldexp(1.0, home + LEAST_EXPONENT - has(GROUP_BOUND_IS_ITS_FLOOR));
            listed.push_back(home);
        }
        slots[channel] = group.members.length();
        group.members.push_back(channel);
        group.sum.replace(0, rates[channel]);
    }

    void leave(int channel) {
        if (homes[channel] == OFF) return;
        Group& group = groups[homes[channel]];
        int last = group.members[group.members.length() - 1];
        group.members[slots[channel]] = last;
        if (!has(MOVED_MEMBER_KEEPS_ITS_SLOT)) slots[last] = slots[channel];
        group.members.pop_back();
        group.sum.replace(rates[channel], 0);
        if (group.members.empty() && !has(EMPTY_GROUP_KEEPS_ITS_RESIDUE)) {
            group.sum = {};
            group.is_listed = false;
            listed.erase(std::find(listed.begin(), listed.end(), homes[channel]));
        }
    }
};
