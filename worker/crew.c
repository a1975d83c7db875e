#include "worker/crew.h"

typedef enum { CALL_WORK, CALL_DRAIN, CALL_STOP } Call;

struct Crew {
    CrewSpec spec;
    ExternVersions externs;
    GMutex lock;
    Call call;
    atomic_bool lost_a_device;
    atomic_bool told_to_leave;
    GPtrArray *workers; /* those at work */
    GQueue threads;     /* not yet joined */
    GError *error;      /* the first */
};

typedef struct {
    Crew *crew;
    char *device_name;
    Device *device; /* NULL if its own thread is to open it */
} Hand;

static void pass_on(Call call, Worker *worker) {
    if (call == CALL_DRAIN) {
        worker_drain(worker);
    } else if (call == CALL_STOP) {
        worker_stop(worker);
    }
}

static void call_all(Crew *crew, Call call) {
    g_mutex_lock(&crew->lock);
    crew->call = MAX(crew->call, call);
    for (guint i = 0; i < crew->workers->len; i++) {
        pass_on(call, crew->workers->pdata[i]);
    }
    g_mutex_unlock(&crew->lock);
}

static void drain_for_restart(void *data) {
    Crew *crew = data;
    crew->lost_a_device = true;
    call_all(crew, CALL_DRAIN);
}

static void work_with(Crew *crew, Device *device) {
    device->when_lost = crew->spec.may_restart ? drain_for_restart : nullptr;
    device->owner = crew;
    g_autoptr(Link) link = crew->spec.link_new(crew->spec.context);
    g_autoptr(Worker) worker = worker_new(&(WorkerSpec){
        .device = device,
        .link = link,
        .name = crew->spec.name ?: g_get_host_name(),
        .idle_exit = crew->spec.idle_exit,
    });
    g_mutex_lock(&crew->lock);
    g_ptr_array_add(crew->workers, worker);
    pass_on(crew->call, worker);
    g_mutex_unlock(&crew->lock);

    g_autoptr(GError) error = nullptr;
    worker_run(worker, &error);

    g_mutex_lock(&crew->lock);
    g_ptr_array_remove(crew->workers, worker);
    crew->error = crew->error ?: g_steal_pointer(&error);
    g_mutex_unlock(&crew->lock);
}

static void *serve_as_hand(void *data) {
    g_autofree Hand *hand = data;
    g_autofree char *name = hand->device_name;
    g_autoptr(GError) error = nullptr;
    g_autoptr(Device) device = hand->device ?: device_open(name, 0, &error);
    if (device) {
        work_with(hand->crew, device);
    } else {
        g_message("going on without %s: %s", name, error->message);
    }
    return nullptr;
}

static void start_thread(Crew *crew, GThreadFunc function, void *data) {
    g_mutex_lock(&crew->lock);
    g_queue_push_tail(&crew->threads, g_thread_new("crew", function, data));
    g_mutex_unlock(&crew->lock);
}

static void start_hand(Crew *crew, const char *device_name, Device *device) {
    Hand hand = {.crew = crew, .device_name = g_strdup(device_name), .device = device};
    start_thread(crew, serve_as_hand, g_memdup2(&hand, sizeof hand));
}

static void *find_accelerators(void *data) {
    g_auto(GStrv) names = device_discover(nullptr);
    for (char **name = names; *name; name++) {
        start_hand(data, *name, nullptr);
    }
    return nullptr;
}

Crew *crew_start_with(const CrewSpec *spec, Device *device) {
    Crew *crew = g_new0(Crew, 1);
    crew->spec = *spec;
    crew->workers = g_ptr_array_new();
    g_mutex_init(&crew->lock);
    start_hand(crew, nullptr, device);
    return crew;
}

Crew *crew_start(const CrewSpec *spec, const char *device, unsigned threads, GError **error) {
    Device *first = device_open(device ?: "cpu", threads, error);
    Crew *crew = first ? crew_start_with(spec, first) : nullptr;
    if (crew && !device) {
        start_thread(crew, find_accelerators, crew);
    }
    return crew;
}

void crew_add(Crew *crew, Device *device) {
    crew->externs = device->externs ? *device->externs : crew->externs;
    start_hand(crew, nullptr, device);
}

const ExternVersions *crew_externs(const Crew *crew) {
    return &crew->externs;
}

void crew_drain(Crew *crew) {
    crew->told_to_leave = true;
    call_all(crew, CALL_DRAIN);
}

void crew_stop(Crew *crew) {
    crew->told_to_leave = true;
    call_all(crew, CALL_STOP);
}

static GThread *take_thread(Crew *crew) {
    g_mutex_lock(&crew->lock);
    GThread *thread = g_queue_pop_head(&crew->threads);
    g_mutex_unlock(&crew->lock);
    return thread;
}

bool crew_wait(Crew *crew, GError **error) {
    for (GThread *thread = nullptr; (thread = take_thread(crew));) {
        g_thread_join(thread);
    }
    if (crew->error) {
        g_propagate_error(error, g_steal_pointer(&crew->error));
        return false;
    }
    return true;
}

bool crew_wants_restart(const Crew *crew) {
    return crew->lost_a_device && !crew->told_to_leave;
}

void crew_free(Crew *crew) {
    crew_stop(crew);
    crew_wait(crew, nullptr);
    g_ptr_array_unref(crew->workers);
    g_mutex_clear(&crew->lock);
    g_free(crew);
}
