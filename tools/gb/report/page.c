#include "report/page.h"

#include "gb_link.h"
#include "gb_support.h"

#include <math.h>

enum { MOST_OUTPUTS_SHOWN = 10, TEXT_LETTERS = 80 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang='en'>\n<meta charset='utf-8'>\n"
    "<meta http-equiv='Content-Security-Policy' "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name='viewport' content='width=device-width, initial-scale=1'>\n<style>\n"
    "body{font:15px/1.5 'Helvetica Neue',Arial,sans-serif;color:#1c2430;background:#fff;"
    "max-width:900px;margin:40px auto;padding:0 20px;overflow-wrap:anywhere}\n"
    "h1{font-size:27px;line-height:1.2}\n"
    "h2{font-size:20px;margin:40px 0 4px;padding-top:18px;border-top:1px solid #d9dee5}\n"
    "h3{font-size:16px;margin:26px 0 4px}h2,h3,h2+p{break-after:avoid}\n"
    "p{margin:4px 0 14px;color:#4a5565}a{color:#1f5fa8}\n"
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:3px 22px;margin:0;"
    "padding:16px 20px;background:#f4f6f9;border-radius:6px}dt{color:#5b6675}dd{margin:0}\n"
    "figure{margin:14px 0;break-inside:avoid}figcaption{margin-bottom:4px}\n"
    ".panels{display:grid;grid-template-columns:repeat(auto-fill,minmax(300px,1fr));gap:0 28px}\n"
    "svg{display:block;width:100%;font-size:13px;overflow:visible;break-inside:avoid}\n"
    "text{fill:#1c2430}.faint{fill:#5b6675;font-size:12px}.strong{font-weight:bold}\n"
    ".end{text-anchor:end}.middle{text-anchor:middle}\n"
    ".plain{fill:#3d6591}.rest{fill:#aab3bf}.up{fill:#c9303e}.down{fill:#1f6fc4}\n"
    ".grid{stroke:#e7eaef}.zero{stroke:#9aa4b1}.mark{stroke:#1c2430;stroke-width:2}\n"
    ".dots{fill:none;stroke-width:4;stroke-linecap:round;stroke-opacity:.7}\n"
    ".key{stroke-width:10;stroke-opacity:1}.s0{stroke:#1f6fc4}.s1{stroke:#4a68c0}"
    ".s2{stroke:#705eb3}.s3{stroke:#92529e}.s4{stroke:#b04482}.s5{stroke:#c93760}"
    ".s6{stroke:#dc2f3a}.category{stroke:#1b9481}.missing{stroke:#98a0aa}.beyond{stroke:#e08a00}\n"
    "@media(min-width:700px){.panels{grid-template-columns:1fr 1fr}}\n"
    "</style>\n";

/* ---- Words ---------------------------------------------------------------------------------- */

static void write_quoted(FILE *page, const char *before, const char *text, const char *after) {
    fprintf(page, "%s\u201c", before);
    markup_text(page, text, TEXT_LETTERS);
    fprintf(page, "\u201d%s", after);
}

/* Whoever is handed the page has no need of the folders that it was made in. */
static const char *file_name(const char *path) {
    const char *const slash = strrchr(path, '/');
    if (slash) return slash + 1;
    return file_is_standard(path) ? "standard input" : path;
}

static const char *unit_of(const report *facts) {
    const gb_model_info *const model = facts->model->info;
    const gb_link link = model->forest->link;
    if (facts->given->probability && link != GB_LINK_IDENTITY) return "probability";
    if (link == GB_LINK_LOGISTIC) return "log-odds";
    if (link == GB_LINK_EXP) return "natural logarithm of the prediction";
    if (link == GB_LINK_SOFTMAX) return "score (log-probability, but for a constant)";
    return link == GB_LINK_IDENTITY && !model->class_count ? "prediction" : "score";
}

static void write_title(const report *facts, const char *opening, const char *closing) {
    const dictionary *const labels = &facts->model->known.names[ROLE_LABEL];
    fprintf(facts->page, "%sWhat drives the predictions", opening);
    if (labels->count == 1 && facts->model->known.named)
        write_quoted(facts->page, " of ", labels->words[0], "");
    fputs(closing, facts->page);
}

static void write_method(const report *facts) {
    FILE *const page = facts->page;
    fputs("<dt>Method<dd>", page);
    if (facts->given->background) {
        fprintf(page, "Exact interventional SHAP, against the %s row%s of ",
                wording_of_number((double)facts->background_rows).text,
                plural(facts->background_rows));
        write_quoted(page, "", file_name(facts->given->background), "");
    } else if (facts->given->approximate) {
        fputs("Saabas\u2019s approximation, which is not SHAP", page);
    } else {
        fputs("Exact path-dependent SHAP", page);
    }
    fprintf(page, "\n<dt>Scale<dd>Contributions add up to the %s", unit_of(facts));
    if (facts->summary->outputs > 1)
        fprintf(page, " of each %s", facts->model->info->class_count ? "class" : "output");
    else if (facts->model->info->class_count == 2)
        write_quoted(page, " of the class ", facts->model->labels.words[1], "");
}

static void write_facts(const report *facts) {
    FILE *const page = facts->page;
    const digest *const summary = facts->summary;
    const uint32_t rounds = subject_rounds(facts->model);
    write_quoted(page, "<dl>\n<dt>Model<dd>", file_name(facts->given->operands[0]), ": ");
    markup_text(page, facts->model->info->objective, TEXT_LETTERS);
    fprintf(page, ", %u round%s, %zu feature%s\n", rounds, plural(rounds), summary->features,
            plural(summary->features));
    write_quoted(page, "<dt>Table<dd>", file_name(facts->given->operands[1]), ": ");
    fprintf(page, "%s row%s\n", wording_of_number((double)summary->rows).text,
            plural(summary->rows));
    write_method(facts);
    if (summary->sampled < summary->rows)
        fprintf(page,
                "\n<dt>Coverage<dd>Importance and the highest and lowest rows are over every row. "
                "The dots are a random sample of %zu.",
                summary->sampled);
    else
        fputs("\n<dt>Coverage<dd>Every row counts in every plot.", page);
    fputs("\n</dl>\n", page);
}

/* ---- Sections ------------------------------------------------------------------------------- */

static void write_panels(const report *facts, size_t output, size_t most) {
    const leaders best = plot_leaders(facts, output, most);
    fputs("<div class='panels'>\n", facts->page);
    for (size_t i = 0; i < best.count; i++) {
        fputs("<figure><figcaption><b>", facts->page);
        markup_text(facts->page, plot_name(facts, best.indices[i]), TEXT_LETTERS);
        fputs("</b></figcaption>\n", facts->page);
        plot_dependence(facts, output, best.indices[i]);
        fputs("</figure>\n", facts->page);
    }
    fputs("</div>\n", facts->page);
}

static void write_waterfall(const report *facts, const char *kind, const specimen *row) {
    FILE *const page = facts->page;
    fprintf(page, "<figure><figcaption><b>%s:</b> row %s", kind,
            wording_of_number((double)row->row).text);
    if (row->name.text[0]) write_quoted(page, ", ", row->name.text, "");

    const gb_link link = facts->model->info->forest->link;
    if (!facts->given->probability && (link == GB_LINK_LOGISTIC || link == GB_LINK_EXP)) {
        double prediction = row->result;
        gb_link_apply(link, &prediction, 1);
        fprintf(page, ", with a %s of %s", link == GB_LINK_EXP ? "prediction" : "probability",
                wording_of_number(prediction).text);
    }
    fputs("</figcaption>\n", page);
    plot_waterfall(facts, row);
    fputs("</figure>\n", page);
}

static const specimen *median_row(const digest *summary) {
    const specimen *const drawn = digest_sample(summary, 0), *const end = drawn + summary->sampled;
    const specimen *median = summary->lowest;
    for (const specimen *row = drawn; row < end; row++) {
        size_t below = 0;
        for (const specimen *other = drawn; other < end; other++)
            below += other->result < row->result;
        if (2 * below < summary->sampled && row->result > median->result) median = row;
    }
    return median;
}

#define ABOUT_BEESWARMS                                                                            \
    "Each dot is a row. To the right of zero the feature raised that row\u2019s result, "          \
    "and to the left it lowered it."
#define ABOUT_PANELS                                                                               \
    "Spread at one value comes from interaction with other features. A black bar marks a "         \
    "mean, and an orange dot lies beyond the edge."
#define ABOUT_WATERFALLS                                                                           \
    "From the base value, which is expected of a row of which nothing is known, each feature "     \
    "moves the result up (red) or down (blue)."

static void write_only_output(const report *facts) {
    const digest *const summary = facts->summary;
    fputs("<h2>In which direction</h2>\n<p>" ABOUT_BEESWARMS "</p>\n", facts->page);
    plot_beeswarm(facts, 0, 12);
    fputs("<h2>How the leading features act</h2>\n<p>" ABOUT_PANELS "</p>\n", facts->page);
    write_panels(facts, 0, 6);
    fputs("<h2>Single rows</h2>\n<p>" ABOUT_WATERFALLS "</p>\n", facts->page);
    write_waterfall(facts, summary->rows > 1 ? "Highest" : "The only one", summary->highest);
    const specimen *const median = median_row(summary);
    if (median->row != summary->highest->row && median->row != summary->lowest->row)
        write_waterfall(facts, "Typical", median);
    if (summary->lowest->row != summary->highest->row)
        write_waterfall(facts, "Lowest", summary->lowest);
}

static leaders leading_outputs(const digest *summary) {
    leaders best = {0};
    for (size_t output = 0; output < summary->outputs; output++) {
        double total = 0;
        for (size_t i = 0; i < summary->features; i++)
            total += summary->magnitudes[output * summary->features + i];
        leaders_offer(&best, MOST_OUTPUTS_SHOWN, output, total);
    }
    return best;
}

static void write_each_output(const report *facts) {
    FILE *const page = facts->page;
    const leaders shown = leading_outputs(facts->summary);
    const bool classifies = facts->model->info->class_count > 0;
    fprintf(page, "<h2>By %s</h2>\n<p>", classifies ? "class" : "output");
    if (shown.count < facts->summary->outputs)
        fprintf(page, "These are the %zu of %zu that the features move most: ", shown.count,
                facts->summary->outputs);
    for (size_t i = 0; i < shown.count; i++) {
        fprintf(page, "%s<a href='#output-%zu'>", i ? " \u00b7 " : "", i);
        markup_text(page, facts->model->labels.words[shown.indices[i]], TEXT_LETTERS);
        fputs("</a>", page);
    }
    fputs("</p>\n<p><b>Direction.</b> " ABOUT_BEESWARMS
          "</p>\n<p><b>Leading features.</b> " ABOUT_PANELS
          "</p>\n<p><b>Single rows.</b> " ABOUT_WATERFALLS "</p>\n",
          page);
    for (size_t i = 0; i < shown.count; i++) {
        const size_t output = shown.indices[i];
        fprintf(page, "<h2 id='output-%zu'>", i);
        write_quoted(page, classifies ? "Class " : "Output ", facts->model->labels.words[output],
                     "</h2>\n");
        plot_beeswarm(facts, output, 8);
        write_panels(facts, output, 4);
        write_waterfall(facts, "Highest", &facts->summary->highest[output]);
    }
}

void page_write(const report *facts) {
    FILE *const page = facts->page;
    const size_t outputs = facts->summary->outputs;
    fputs(head, page);
    write_title(facts, "<title>", "</title>\n");
    write_title(facts, "<h1>", "</h1>\n");
    write_facts(facts);
    if (plot_leaders(facts, outputs, 1).count == 0) {
        fputs("<h2>No feature moves the result of any row</h2>\n", page);
    } else {
        fprintf(page,
                "<h2>Which features matter</h2>\n<p>The mean size of each feature\u2019s "
                "contribution%s, and its part of the whole.</p>\n",
                outputs > 1 ? ", summed over the classes or outputs" : "");
        plot_importance(facts, MOST_LEADERS);
        (outputs > 1 ? write_each_output : write_only_output)(facts);
    }
    fprintf(page,
            "<h2>Limits</h2>\n<p>Contributions describe the model, not cause and effect. Features "
            "that carry the same information share the credit for it. Every row counts equally, "
            "whatever its weight in training, and a category that the model never saw counts as "
            "missing. Made by libgb %s.</p>\n</html>\n",
            gb_version());
}
