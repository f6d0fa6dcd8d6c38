/* The structure of graphs: nodes and edges. Every edge is a full dependency. */
#include "cuda/driver/graph.h"

#include "report/output.h"

#include <inttypes.h>
#include <stdlib.h>

static struct pool graphs = {.size = sizeof(struct CUgraph_st)},
                   all_nodes = {.size = sizeof(struct CUgraphNode_st)};

CUresult check_graph(CUgraph graph)
{
    TRY(check_initialised());
    REQUIRE(!handle_check(&graphs, graph));
    return CUDA_SUCCESS;
}

CUresult check_node(CUgraphNode node)
{
    TRY(check_initialised());
    REQUIRE(!handle_check(&all_nodes, node));
    return CUDA_SUCCESS;
}

bool nodes_has(const struct nodes *list, CUgraphNode node)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == node)
            return true;
    return false;
}

CUresult nodes_add(struct nodes *list, CUgraphNode node)
{
    if (list->count == list->capacity) {
        CUgraphNode *larger = realloc(list->items, (2 * list->capacity + 1) * sizeof(void *));
        TRY(ALLOCATED(larger));
        *list = (struct nodes){larger, list->count, 2 * list->capacity + 1};
    }
    list->items[list->count++] = node;
    return CUDA_SUCCESS;
}

static void nodes_remove(struct nodes *list, CUgraphNode node)
{
    for (size_t i = list->count; i--;) {
        if (list->items[i] == node) {
            memmove(list->items + i, list->items + i + 1, (--list->count - i) * sizeof(void *));
            return;
        }
    }
}

static CUresult check_ends(CUgraph graph, CUgraphNode from, CUgraphNode to)
{
    TRY(check_node(from));
    TRY(check_node(to));
    REQUIRE(from->graph == graph && to->graph == graph && from != to);
    return CUDA_SUCCESS;
}

static bool are_joined(CUgraphNode from, CUgraphNode to)
{
    return from->after.count < to->before.count ? nodes_has(&from->after, to)
                                                : nodes_has(&to->before, from);
}

static CUresult add_edge(CUgraph graph, CUgraphNode from, CUgraphNode to)
{
    TRY(check_ends(graph, from, to));
    REQUIRE(!are_joined(from, to));
    TRY(nodes_add(&to->before, from));
    CUresult result = nodes_add(&from->after, to);
    to->before.count -= result != CUDA_SUCCESS;
    return result;
}

static void free_node(CUgraphNode node)
{
    node_clear(node);
    free(node->before.items);
    free(node->after.items);
    handle_destroy(&all_nodes, node);
}

CUresult cuGraphDestroyNode(CUgraphNode node)
{
    TRY(check_node(node));
    for (size_t i = 0; i < node->before.count; i++)
        nodes_remove(&node->before.items[i]->after, node);
    for (size_t i = 0; i < node->after.count; i++)
        nodes_remove(&node->after.items[i]->before, node);
    nodes_remove(&node->graph->nodes, node);
    free_node(node);
    return CUDA_SUCCESS;
}

static CUresult new_node(CUgraph graph, CUgraphNodeType type, CUgraphNode *result)
{
    static _Atomic uint64_t last_id;
    CUgraphNode node = *result = handle_create(&all_nodes);
    TRY(ALLOCATED(node));
    node->graph = graph;
    node->id = atomic_fetch_add(&last_id, 1) + 1;
    node->parameters.type = type;
    CUresult added = nodes_add(&graph->nodes, node);
    if (added)
        free_node(node);
    return added;
}

CUresult graph_add(CUgraphNode *result, CUgraph graph, const CUgraphNode *before, size_t count,
                   CUgraphNodeParams *parameters, const struct launch *launch)
{
    CUgraphNode node;
    TRY(check_graph(graph));
    REQUIRE(result && parameters && (before || !count));
    REQUIRE(parameters->type != CU_GRAPH_NODE_TYPE_GRAPH || parameters->graph.graph != graph);
    TRY(new_node(graph, parameters->type, &node));
    CUresult status = CUDA_SUCCESS;
    for (size_t i = 0; i < count && !status; i++)
        status = add_edge(graph, before[i], node);
    if (!status && parameters->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC)
        status = graph_memory_create(&parameters->alloc);
    if (status || (status = node_set(node, parameters, launch)))
        cuGraphDestroyNode(node);
    else
        *result = node;
    return status;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    TRY(check_initialised());
    REQUIRE(graph && !flags);
    return ALLOCATED(*graph = handle_create(&graphs));
}

void graph_destroy(CUgraph graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++)
        free_node(graph->nodes.items[i]);
    free(graph->nodes.items);
    release_user_objects(graph);
    handle_destroy(&graphs, graph);
}

CUresult cuGraphDestroy(CUgraph graph)
{
    TRY(check_graph(graph));
    REQUIRE(!graph->is_child);
    graph_destroy(graph);
    return CUDA_SUCCESS;
}

static CUresult fill_clone(CUgraph clone, CUgraph graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNode node = graph->nodes.items[i];
        TRY(new_node(clone, node->parameters.type, &node->twin));
        node->twin->original = node->id;
        node->twin->priority = node->priority;
        TRY(node_set(node->twin, &node->parameters, &node->launch));
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNode node = graph->nodes.items[i];
        for (size_t edge = 0; edge < node->before.count; edge++)
            TRY(add_edge(clone, node->before.items[edge]->twin, node->twin));
    }
    return copy_user_objects(clone, graph);
}

CUresult graph_clone(CUgraph *clone, CUgraph graph)
{
    TRY(check_graph(graph));
    TRY(cuGraphCreate(clone, 0));
    CUresult result = fill_clone(*clone, graph);
    if (result)
        graph_destroy(*clone);
    return result;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph graph)
{
    return graph_clone(clone, graph);
}

/* A clone's nodes are in the order of their originals' ids, and later ones have no original. */
CUresult cuGraphNodeFindInClone(CUgraphNode *found, CUgraphNode original, CUgraph clone)
{
    TRY(check_graph(clone));
    TRY(check_node(original));
    size_t low = 0, high = clone->nodes.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (clone->nodes.items[middle]->original - 1 < original->id - 1)
            low = middle + 1;
        else
            high = middle;
    }
    REQUIRE(found && low < clone->nodes.count && clone->nodes.items[low]->original == original->id);
    *found = clone->nodes.items[low];
    return CUDA_SUCCESS;
}

/* The caller's array. Without one we only count; places beyond the answer become NULL. */
struct answer {
    CUgraphNode *items;
    size_t room, count;
};

static struct answer begin_answer(CUgraphNode *items, CUgraphEdgeData *data, size_t room)
{
    if (items)
        memset(items, 0, room * sizeof(void *));
    if (items && data)
        memset(data, 0, room * sizeof *data);
    return (struct answer){items, items ? room : SIZE_MAX, 0};
}

static void answer_with(struct answer *answer, CUgraphNode node)
{
    if (answer->items && answer->count < answer->room)
        answer->items[answer->count] = node;
    answer->count += answer->count < answer->room;
}

static CUresult list_nodes(const struct nodes *list, bool only_roots, CUgraphNode *items,
                           CUgraphEdgeData *data, size_t *count)
{
    REQUIRE(count);
    struct answer answer = begin_answer(items, data, *count);
    for (size_t i = 0; i < list->count; i++)
        if (!only_roots || !list->items[i]->before.count)
            answer_with(&answer, list->items[i]);
    *count = answer.count;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    TRY(check_graph(graph));
    return list_nodes(&graph->nodes, false, nodes, NULL, count);
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    TRY(check_graph(graph));
    return list_nodes(&graph->nodes, true, nodes, NULL, count);
}

CUresult cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *data,
                                    size_t *count)
{
    TRY(check_node(node));
    return list_nodes(&node->before, false, nodes, data, count);
}

CUresult cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode *nodes, CUgraphEdgeData *data,
                                      size_t *count)
{
    TRY(check_node(node));
    return list_nodes(&node->after, false, nodes, data, count);
}

CUresult cuGraphGetEdges(CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data,
                         size_t *count)
{
    TRY(check_graph(graph));
    REQUIRE(count && !from == !to);
    struct answer starts = begin_answer(from, data, *count), ends = begin_answer(to, NULL, *count);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNode node = graph->nodes.items[i];
        for (size_t edge = 0; edge < node->before.count; edge++) {
            answer_with(&starts, node->before.items[edge]);
            answer_with(&ends, node);
        }
    }
    *count = starts.count;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                const CUgraphEdgeData *data, size_t count)
{
    (void)data;
    TRY(check_graph(graph));
    REQUIRE(!count || (from && to));
    for (size_t i = 0; i < count; i++)
        TRY(add_edge(graph, from[i], to[i]));
    return CUDA_SUCCESS;
}

CUresult cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *data, size_t count)
{
    (void)data;
    TRY(check_graph(graph));
    REQUIRE(!count || (from && to));
    for (size_t i = 0; i < count; i++) {
        TRY(check_ends(graph, from[i], to[i]));
        REQUIRE(are_joined(from[i], to[i]));
        nodes_remove(&from[i]->after, to[i]);
        nodes_remove(&to[i]->before, from[i]);
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphDebugDotPrint(CUgraph graph, const char *path, unsigned flags)
{
    static const char *const kinds[] = {"kernel", "memcpy", "memset",     "host",
                                        "graph",  "empty",  "wait event", "record event",
                                        "",       "",       "allocate",   "free"};
    (void)flags;
    TRY(check_graph(graph));
    REQUIRE(path);
    struct output output;
    struct error err;
    if (!output_open(&output, path, &err))
        return CUDA_ERROR_OPERATING_SYSTEM;
    fputs("digraph {\n", output.file);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNode node = graph->nodes.items[i];
        /* A PTX name has no quotes in it. */
        fprintf(output.file, "%" PRIu64 " [label=\"%s\"];\n", node->id,
                node->launch.kernel ? node->launch.kernel->symbol->name
                                    : kinds[node->parameters.type]);
        for (size_t edge = 0; edge < node->before.count; edge++)
            fprintf(output.file, "%" PRIu64 " -> %" PRIu64 ";\n", node->before.items[edge]->id,
                    node->id);
    }
    fputs("}\n", output.file);
    return output_close(&output, true, &err) ? CUDA_SUCCESS : CUDA_ERROR_OPERATING_SYSTEM;
}
