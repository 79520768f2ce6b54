// heddle devices: the GPUs of this machine.
#include "runtime/session/devices.h"
#include "cli/command.h"
#include "cli/output.h"

static void print_device(FILE *file, const json_t *device)
{
    fprintf(file, "%lld  %s  (%s, %s)\n", (long long)data_integer(device, "index"),
            data_string(device, "name"), data_string(device, "backend"), data_string(device, "arch"));
    fprintf(file, "   %lld SMs, warps of %lld, %s of L2, %s of memory\n",
            (long long)data_integer(device, "sms"), (long long)data_integer(device, "warp"),
            size_text((uint64_t)data_integer(device, "l2_bytes")).text,
            size_text((uint64_t)data_integer(device, "memory_bytes")).text);
    if (data_number(device, "peak_gbps") > 0)
        fprintf(file, "   clock %.0f MHz, memory clock %.0f MHz, %.0f-bit bus, peak %.0f GB/s\n",
                data_number(device, "clock_mhz"), data_number(device, "memory_clock_mhz"),
                data_number(device, "bus_bits"), data_number(device, "peak_gbps"));
}

static bool run(const Options *options, Error *error)
{
    json_t *devices = devices_find(&options->environment, error);
    if (!devices)
        return false;
    for (size_t k = 0; k < json_array_size(devices); k++)
        print_device(output_terminal(options), json_array_get(devices, k));
    return output_json(options, "devices", devices, error);
}

const Command command_devices = {"devices", "", "List the GPUs, with their sizes, clocks and peak bandwidth",
                                 0,         0,  run};
