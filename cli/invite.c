/* `ulam invite`: issues, lists and revokes the keys that let workers in. */
#include <inttypes.h>
#include <stdio.h>

#include "cli/client.h"
#include "report/text.h"

typedef struct {
    char *host;
    gboolean list;
    gboolean revoke;
    char *id;
} Options;

static void options_clear(Options *options) {
    g_free(options->host);
    g_free(options->id);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool read_options(const Options *options, uint64_t *id, GError **error) {
    if ((options->host != nullptr) + options->list + options->revoke > 1) {
        return error_set(error, ERROR_BAD_INPUT, "give only one of --host, --list and --revoke");
    }
    if (options->id && !options->revoke) {
        return error_set(error, ERROR_BAD_INPUT, "--id needs --revoke");
    }
    return !options->id || option_count("--id", options->id, 1, INT64_MAX, id, error);
}

static Answer ask(Client *client, const Options *options, uint64_t id) {
    g_autofree char *one = g_strdup_printf("/v1/invitations/%" PRIu64, id);
    g_autoptr(json_t) body = json_pack("{so}", "host", value_of_text(options->host));
    ClientRequest request = {
        .method = options->revoke ? "DELETE" : nullptr,
        .path = id ? one : "/v1/invitations",
        .body = options->revoke || options->list ? nullptr : body,
    };
    return client_ask(client, &request);
}

static void print_answer(const json_t *body, const Options *options, Format format) {
    if (options->list) {
        print_rows(body, (const char *const[]){"id", "created", nullptr}, format);
    } else if (format == FORMAT_JSON) {
        print_json(body);
    } else if (options->revoke) {
        json_int_t count = json_integer_value(json_object_get(body, "revoked"));
        printf("revoked %" JSON_INTEGER_FORMAT " invitation%s\n", count, count == 1 ? "" : "s");
    } else {
        g_autofree char *line = text_of_json(json_object_get(body, "invitation"), "");
        puts(line);
    }
}

static ExitStatus run(CommandLine *line) {
    g_auto(Options) options = {};
    const GOptionEntry entries[] = {
        {"host", 0, 0, G_OPTION_ARG_FILENAME, &options.host,
         "The coordinator's name or address, as the worker sees it", "NAME"},
        {"list", 0, 0, G_OPTION_ARG_NONE, &options.list, "List the invitations in force", nullptr},
        {"revoke", 0, 0, G_OPTION_ARG_NONE, &options.revoke,
         "Revoke every invitation, and dismiss its workers", nullptr},
        {"id", 0, 0, G_OPTION_ARG_FILENAME, &options.id, "Revoke only this one", "N"},
        G_OPTION_ENTRY_NULL,
    };
    command_line_add(line, entries);
    g_auto(Client) client = {};
    g_autoptr(GError) error = nullptr;
    uint64_t id = 0;
    if (!client_open(&client, line, &error) || !read_options(&options, &id, &error)) {
        return command_fail(error);
    }
    g_auto(Answer) answer = ask(&client, &options, id);
    if (answer_is_refusal(&answer)) {
        return client_fail(&answer);
    }
    print_answer(answer.body, &options, client.format);
    return STATUS_DONE;
}

const Command invite_command = {
    .name = "invite",
    .summary = "Print one line that lets machines join as workers",
    .details = "The line is a secret. It lets any number of machines compute, and nothing else.",
    .run = run,
};
