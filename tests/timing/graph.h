// A random graph, or the pattern of a sparse matrix, in compressed rows.
#pragma once
#include "host.h"

struct Graph {
    Buf<int> start, target;
    Graph(int nodes, int max_degree)
        : start(nodes + 1,
                [=, at = 0]() mutable {
                    int here = at;
                    at += 1 + rnd() % max_degree;
                    return here;
                }),
          target(start.h.back(), below(nodes))
    {
    }
};
