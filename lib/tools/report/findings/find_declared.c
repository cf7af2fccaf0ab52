/* The findings that plug-ins declare with their tables: see ranktap/table.h. */
#include "tools/report/findings/diagnosis.h"

#include "table/declaration.h"
#include "table/units.h"
#include "tools/report/plugin_tables.h"

#include <math.h>
#include <string.h>

/* One declared finding, and the rows that have passed its tests. */
struct rule {
    const struct ranktap_table_finding *declared;
    const struct ranktap_table_column *column, *time_column; /* Either may be NULL. */

    uint32_t rows, worst_row;
    profile_number worst_weight, all_rows_ns;
};

/* Averaged over all ranks; NaN if the row has no such time. */
static profile_number time_of(const struct diagnosis *diagnosis, const struct rule *rule,
                              uint32_t row) {
    const struct profile *profile = diagnosis->profile;
    if (!rule->time_column || strcmp(plugin_column_unit(profile, rule->time_column), "ns") != 0)
        return NAN;

    uint32_t metric = profile_find_metric(profile, rule->time_column->metric);
    return summary_spread(diagnosis->summary, row, metric).avg;
}

static void test_row(const struct diagnosis *diagnosis, struct rule *rule, uint32_t row) {
    profile_number weight = 0;
    if (rule->column) {
        weight = plugin_cell(diagnosis->summary, row, rule->column);
        if (!(weight > rule->declared->above))
            return;
    }

    if (rule->time_column) {
        weight = time_of(diagnosis, rule, row);
        if (!(weight > rule->declared->above_share * diagnosis->findings->run_ns))
            return;
        rule->all_rows_ns += weight;
    }

    if (!rule->rows++ || weight > rule->worst_weight) {
        rule->worst_row = row;
        rule->worst_weight = weight;
    }
}

/* A row's children split its values, by peer for example, and must not count a second time. */
static bool repeats_its_parent(const struct profile *profile, const struct rule *rule, uint32_t top,
                               uint32_t row) {
    const struct ranktap_table_column *tested = rule->column ? rule->column : rule->time_column;
    uint32_t parent = profile->nodes.items[row].parent;
    return parent != top &&
           profile_find_cell(profile, parent, profile_find_metric(profile, tested->metric));
}

static void add_evidence(const struct diagnosis *diagnosis, const struct rule *rule,
                         const struct plugin_table *table, struct finding *finding) {
    const struct profile *profile = diagnosis->profile;
    evidence_add(finding, "{name}: '{name}'", table->description.title,
                 profile->nodes.items[rule->worst_row].name);

    if (rule->column) {
        const char *unit = plugin_column_unit(profile, rule->column);
        evidence_add(finding, " has ");
        units_add_amount(&finding->evidence,
                         plugin_cell(diagnosis->summary, rule->worst_row, rule->column), unit);
        evidence_add(finding, " in the column '{name}', which is more than ",
                     rule->column->heading);
        units_add_amount(&finding->evidence, rule->declared->above, unit);
    }

    if (rule->time_column) {
        profile_number ns = time_of(diagnosis, rule, rule->worst_row);
        evidence_add(finding, "{name} takes {time} a rank, {share} of the run",
                     rule->column ? ", and" : "", (double)ns,
                     (double)(ns / diagnosis->findings->run_ns));
    }

    evidence_add(finding, ".");
    if (rule->rows > 1)
        evidence_add(finding, " It is the worst of {count} such rows.", (double)rule->rows);
}

/* A copy, since the findings outlive the table's description. NULL when memory runs out. */
static const struct finding_kind *keep_kind(struct findings *findings,
                                            const struct ranktap_table_finding *declared) {
    struct finding_kind *kind = arena_allocate(&findings->memory, sizeof *kind);
    if (!kind)
        return NULL;

    kind->key = arena_copy(&findings->memory, declared->kind);
    kind->title = arena_copy(&findings->memory, declared->title);
    return kind->key && kind->title ? kind : NULL;
}

static void report(struct diagnosis *diagnosis, const struct rule *rule,
                   const struct plugin_table *table) {
    const struct ranktap_table_finding *declared = rule->declared;
    const struct finding_kind *kind = keep_kind(diagnosis->findings, declared);
    if (!kind) {
        diagnosis->failed = true;
        return;
    }

    profile_number saving_ns = NAN;
    if (rule->time_column && declared->saves > 0)
        saving_ns = declared->saves * rule->all_rows_ns;

    /* The plug-in has set its own limits, so the least saving of other findings does not apply. */
    struct finding *finding =
        diagnosis_add(diagnosis, kind, PROFILE_ROOT, saving_ns, declared->advice);
    if (finding)
        add_evidence(diagnosis, rule, table, finding);
}

static void apply(struct diagnosis *diagnosis, const struct plugin_table *table,
                  const struct ranktap_table_finding *declared) {
    const struct profile *profile = diagnosis->profile;
    struct rule rule = {.declared = declared};
    if (declared->column)
        rule.column = declaration_find_column(&table->description, declared->column);
    if (declared->time_column)
        rule.time_column = declaration_find_column(&table->description, declared->time_column);
    if (!rule.column && !rule.time_column)
        return;

    /* The row that stands for many rare ones is no one thing to change. */
    for (uint32_t row = profile_walk(profile, table->node, table->node); row != PROFILE_NONE;
         row = profile_walk(profile, table->node, row)) {
        if (!profile_is_others(profile, row) &&
            !repeats_its_parent(profile, &rule, table->node, row))
            test_row(diagnosis, &rule, row);
    }

    if (rule.rows)
        report(diagnosis, &rule, table);
}

void find_declared(struct diagnosis *diagnosis) {
    struct plugin_tables tables;
    diagnosis->failed |= !plugin_tables_list(&tables, diagnosis->profile);

    for (uint32_t i = 0; i < tables.all.count; i++) {
        const struct plugin_table *table = &tables.all.items[i];
        if (!table->is_declared || table->node == PROFILE_NONE)
            continue;

        for (size_t j = 0; table->description.findings[j].kind; j++)
            apply(diagnosis, table, &table->description.findings[j]);
    }

    plugin_tables_free(&tables);
}
