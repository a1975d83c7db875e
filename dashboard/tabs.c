#include "dashboard/tabs.h"

#include "coordinator/handles.h"
#include "worker/browser/tab_device.h"
#include "worker/crew.h"

enum { MOST_TABS = 256, MOST_THREADS = 256, MOST_UNREAD_REPLIES = 4 };

struct Tabs {
    const Invitations *invitations;
    SocketHandler handler;
    uv_async_t *bell; /* a tab has something to send, or its worker has left */
    GQueue all;
};

/* It lasts until its socket has closed and its worker has left. */
typedef struct {
    Tabs *tabs;
    Socket *socket; /* NULL once it has closed */
    Invitation invitation;
    char *name;
    GAsyncQueue *outbox; /* of text */
    GAsyncQueue *replies;
    Crew *crew;
    GThread *waiter;
    atomic_bool has_left;
} Tab;

static void tab_free(void *data) {
    Tab *tab = data;
    g_thread_join(tab->waiter);
    crew_free(tab->crew);
    g_async_queue_unref(tab->outbox);
    g_async_queue_unref(tab->replies);
    invitation_clear(&tab->invitation);
    g_free(tab->name);
    g_free(tab);
}

static char *dismissal(const char *reason) {
    g_autoptr(json_t) message =
        json_pack("{ss so}", "type", "dismiss", "reason", value_of_text(reason));
    return json_dumps(message, JSON_COMPACT);
}

static void post(void *data, char *text) {
    Tab *tab = data;
    g_async_queue_push(tab->outbox, text);
    uv_async_send(tab->tabs->bell);
}

static void *wait_for_worker(void *data) {
    Tab *tab = data;
    g_autoptr(GError) error = nullptr;
    if (!crew_wait(tab->crew, &error)) {
        post(tab, dismissal(error->message));
    }
    tab->has_left = true;
    uv_async_send(tab->tabs->bell);
    return nullptr;
}

/* Returns whether the tab is done with. */
static bool attend_to(Tab *tab) {
    bool has_left = tab->has_left;
    for (char *text = nullptr; tab->socket && (text = g_async_queue_try_pop(tab->outbox));
         g_free(text)) {
        socket_send(tab->socket, text);
    }
    if (has_left && tab->socket) {
        socket_close(tab->socket);
    }
    return has_left && !tab->socket;
}

static void answer_bell(uv_async_t *bell) {
    Tabs *tabs = bell->data;
    for (GList *link = tabs->all.head, *next = nullptr; link; link = next) {
        next = link->next;
        if (attend_to(link->data)) {
            tab_free(link->data);
            g_queue_delete_link(&tabs->all, link);
        }
    }
}

static Link *link_by_invitation(const void *invitation) {
    return link_new_remote(invitation);
}

static Tab *start_tab(Tabs *tabs, Socket *socket, Invitation invitation, const char *name,
                      TabSpec device) {
    Tab *tab = g_new0(Tab, 1);
    *tab = (Tab){
        .tabs = tabs,
        .socket = socket,
        .invitation = invitation,
        .name = g_strdup(name),
        .outbox = g_async_queue_new_full(g_free),
        .replies = g_async_queue_new_full((GDestroyNotify)g_bytes_unref),
    };
    device.send = post;
    device.data = tab;
    device.replies = tab->replies;
    CrewSpec spec = {
        .link_new = link_by_invitation, .context = &tab->invitation, .name = tab->name};
    socket_send(socket, "{\"type\":\"welcome\"}");
    tab->crew = crew_start_with(&spec, tab_device_new(&device));
    tab->waiter = g_thread_new("tab", wait_for_worker, tab);
    g_queue_push_tail(&tabs->all, tab);
    return tab;
}

static void *refuse(Socket *socket, const char *reason) {
    g_autofree char *text = dismissal(reason);
    socket_send(socket, text);
    socket_close(socket);
    return nullptr;
}

static void *greet(void *data, Socket *socket, GBytes *message) {
    Tabs *tabs = data;
    g_autoptr(json_t) hello =
        json_loadb(g_bytes_get_data(message, nullptr) ?: "", g_bytes_get_size(message), 0, nullptr);
    const char *version = nullptr;
    const char *line = nullptr;
    const char *name = nullptr;
    const char *description = nullptr;
    int threads = 0;
    int fused = 0;
    int has_gpu = 0;
    if (json_unpack(hello, "{ss ss ss ss si sb sb}", "version", &version, "invitation", &line,
                    "name", &name, "device", &description, "threads", &threads, "fused", &fused,
                    "gpu", &has_gpu) != 0 ||
        strcmp(version, ULAM_VERSION) != 0) {
        return refuse(socket, "this page is not the coordinator's own; reload it");
    }
    g_auto(Invitation) given = {};
    Invitation own = {};
    if (tabs->all.length == MOST_TABS) {
        return refuse(socket, "the coordinator has as many tabs as it takes");
    }
    if (!invitation_parse(line, &given, nullptr) ||
        !invitations_from_within(tabs->invitations, &given.secret, &own)) {
        g_info("a browser was refused: its invitation is unknown or revoked");
        return refuse(socket, "the invitation was revoked, or was never issued here");
    }
    TabSpec device = {description, CLAMP(threads, 1, MOST_THREADS), fused, .has_gpu = has_gpu};
    return start_tab(tabs, socket, own, name, device);
}

/* Only the answer to a run that was cancelled is left unread. */
static void hear(void *owner, GBytes *message) {
    Tab *tab = owner;
    if (g_async_queue_length(tab->replies) < MOST_UNREAD_REPLIES) {
        g_async_queue_push(tab->replies, g_bytes_ref(message));
    }
}

static void take_closing(void *owner) {
    Tab *tab = owner;
    tab->socket = nullptr;
    crew_stop(tab->crew);
    uv_async_send(tab->tabs->bell);
}

Tabs *tabs_new(uv_loop_t *loop, const Invitations *invitations) {
    Tabs *tabs = g_new0(Tabs, 1);
    tabs->invitations = invitations;
    tabs->handler = (SocketHandler){greet, hear, take_closing, tabs};
    tabs->bell = g_new0(uv_async_t, 1);
    uv_async_init(loop, tabs->bell, answer_bell);
    tabs->bell->data = tabs;
    return tabs;
}

void tabs_free(Tabs *tabs) {
    for (GList *link = tabs->all.head; link; link = link->next) {
        crew_stop(((Tab *)link->data)->crew);
    }
    g_queue_clear_full(&tabs->all, tab_free);
    handle_free(tabs->bell);
    g_free(tabs);
}

const SocketHandler *tabs_handler(const Tabs *tabs) {
    return &tabs->handler;
}
