// heddle list: the specs that can be run by name.
#include "cli/command.h"
#include "cli/output.h"
#include "runtime/session/catalog.h"

static bool run(const Options *options, Error *error)
{
    json_t *specs = catalog_list(&options->environment, error), *spec;
    size_t k;
    json_array_foreach(specs, k, spec) fprintf(output_terminal(options), "%-12s %s\n",
                                               data_string(spec, "name"), data_string(spec, "about"));
    return specs && output_json(options, "specs", specs, error);
}

const Command command_list = {"list", "", "List the specs that can be run by name", 0, 0, run};
