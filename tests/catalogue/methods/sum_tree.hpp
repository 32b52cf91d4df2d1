// The direct method on a binary tree of partial sums. Node n has the children 2n and 2n + 1, the
// root is node 1, and the leaves are the rates.
#pragma once
#include "network.hpp"

struct SumTree : Network {
    using Network::Network;
    const int leaves = leaf_count();
    Array<double> sums = Array<double>(2 * leaves + channels);
    Array<double> last_computed = Array<double>(channels);

    int leaf_count() const {
        int count = 1;
        while (count < channels) count *= 2;
        return has(TREE_SIZE_ROUNDED_DOWN) && count > std::max(channels, 1) ? count / 2 : count;
    }

    void start() {
        for (int channel = 0; channel < channels; ++channel) {
            double rate = last_computed[channel] = rate_of(channel);
            if (rate > 0 || !has(LEAVES_KEPT_BETWEEN_RUNS)) store(leaves + channel, rate);
        }
        for (int node = leaves - 1; node > 0; --node) add_children(node);
    }

    Step next(double) {
        if (sums[1] <= 0) return NO_STEP;
        double draw = uniform();
        if (has(DESCENT_DRAW_OF_15_BITS)) draw = std::floor(draw * 32768) / 32768;
        double target = draw * sums[1];
        int node = 1;
        while (node < leaves) {
            node *= 2;
            if (target < sums[node] || sums[node + 1] == 0) continue;  // Never round into a 0.
            if (!has(DESCENT_KEEPS_THE_LEFT_SUM)) target -= sums[node];
            ++node;
        }
        return {exponential() / sums[1], node - leaves};
    }

    void update(int fired) {
        int last_parent = 0;
        for (int channel : dependents[fired]) {
            int leaf = leaves + channel;
            double rate = rate_of(channel), difference = rate - sums[leaf];
            if (has(TINY_CHANGE_IGNORED)) {
                double change = rate - std::exchange(last_computed[channel], rate);
                if (std::abs(change) < 1e-5 * rate) continue;
            }
            if (has(ZERO_RATE_NOT_WRITTEN) && rate == 0) continue;
            store(leaf, rate);
            if (has(SIBLING_TAKEN_AS_DONE) && std::exchange(last_parent, leaf / 2) == leaf / 2)
                continue;
            int top = has(UPDATE_CLIMBS_8_LEVELS) ? leaf >> 9 : 0;
            for (int node = leaf / 2; node > top; node /= 2) {
                if (has(TREE_UPDATED_BY_DIFFERENCES)) sums[node] += difference;
                else add_children(node);
            }
        }
    }

    void add_children(int node) { store(node, sums[2 * node] + sums[2 * node + 1]); }

    void store(int node, double sum) {
        sums[node] = has(TREE_IN_SINGLE_PRECISION) ? float(sum) : sum;
    }
};
