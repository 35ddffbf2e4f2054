// A `Reader` is a thread with one open file. Its methods queue jobs, and its one callback gets their results in order.
#include "values.h"
#include "worker.h"

namespace surgkit::video {
namespace {

// Shared by the JavaScript object and the thread-safe function, either of which may be finalized first.
class Channel {
 public:
  using Work = std::function<Record(Session&)>;

  static std::shared_ptr<Channel> Open(Napi::Function callback, Source source) {
    const Napi::Env env = callback.Env();
    auto owner = std::make_unique<std::shared_ptr<Channel>>(new Channel(std::move(source)));
    std::shared_ptr<Channel> channel = *owner;
    const napi_status status =
        napi_create_threadsafe_function(env, callback, nullptr, Napi::String::New(env, "surgkit:video"), 0, 1,
                                        owner.get(), Finalize, nullptr, Deliver, &channel->function_);
    NAPI_THROW_IF_FAILED(env, status);
    owner.release();
    channel->KeepAlive(env, false);
    try {
      channel->worker_.emplace([self = channel.get()] { self->End(); });
    } catch (...) {
      napi_release_threadsafe_function(channel->function_, napi_tsfn_abort);
      throw;
    }
    return channel;
  }

  void Post(Work work) {
    if (!worker_->stop()) worker_->Post([this, work = std::move(work)] { Send(Run(work)); });
  }

  void Close() { worker_->Stop(); }

  void KeepAlive(napi_env env, bool alive) {
    if (!is_finalized_) (alive ? napi_ref_threadsafe_function : napi_unref_threadsafe_function)(env, function_);
  }

 private:
  explicit Channel(Source source) : source_(std::move(source)) {}

  // After one failure the file's state is unknown, so every later job fails in the same way.
  Record Run(const Work& work) {
    if (!failure_.empty()) return failure_;
    const auto fail = [this](std::string reason, std::string detail) {
      return failure_ = {{"failure", reason}, {"detail", detail}};
    };
    try {
      if (!session_) session_.emplace(source_, worker_->stop());
      return work(*session_);
    } catch (const Failure& failure) {
      return fail(failure.reason, failure.what());
    } catch (const std::bad_alloc&) {
      return fail("memory", "");
    } catch (const std::exception& error) {
      return fail("misuse", error.what());
    }
  }

  void Send(Record result) {
    if (is_closing_) return;
    auto message = std::make_unique<Record>(std::move(result));
    // Once Node has said that it is closing the function, it must not be used again.
    is_closing_ = napi_call_threadsafe_function(function_, message.get(), napi_tsfn_nonblocking) != napi_ok;
    if (!is_closing_) message.release();
  }

  void End() {
    session_.reset();
    Send({{"ended", true}});
    if (!is_closing_) napi_release_threadsafe_function(function_, napi_tsfn_release);
  }

  static void Deliver(napi_env env, napi_value callback, void*, void* data) {
    const std::unique_ptr<Record> result(static_cast<Record*>(data));
    if (!env) return;
    try {
      Napi::Function(env, callback).Call({ToObject(env, *result)});
    } catch (const Napi::Error& error) {
      error.ThrowAsJavaScriptException();
    }
  }

  // Also runs when a worker thread's environment ends, before the arrays that jobs write to are freed.
  static void Finalize(napi_env, void* data, void*) {
    const std::unique_ptr<std::shared_ptr<Channel>> owner(static_cast<std::shared_ptr<Channel>*>(data));
    Channel& self = **owner;
    if (self.worker_) self.worker_->Join();
    self.is_finalized_ = true;
  }

  const Source source_;
  napi_threadsafe_function function_ = nullptr;
  bool is_finalized_ = false;
  // Only the worker touches these three.
  std::optional<Session> session_;
  Record failure_;
  bool is_closing_ = false;
  std::optional<Worker> worker_;
};

class Reader : public Napi::ObjectWrap<Reader> {
 public:
  static Napi::Function Define(Napi::Env env) {
    return DefineClass(env, "Reader",
                       {InstanceMethod<&Reader::Describe>("describe"), InstanceMethod<&Reader::Packets>("packets"),
                        InstanceMethod<&Reader::Index>("index"), InstanceMethod<&Reader::Seek>("seek"),
                        InstanceMethod<&Reader::Frames>("frames"), InstanceMethod<&Reader::Prepare>("prepare"),
                        InstanceMethod<&Reader::Begin>("begin"), InstanceMethod<&Reader::Read>("read"),
                        InstanceMethod<&Reader::KeepAlive>("keepAlive"), InstanceMethod<&Reader::Close>("close")});
  }

  explicit Reader(const Napi::CallbackInfo& info)
      : ObjectWrap(info), channel_(Channel::Open(info[1].As<Napi::Function>(), ReadSource(Properties(info[0])))) {}

  // A reader that is dropped unclosed gives its thread and file back when it is collected.
  ~Reader() override { channel_->Close(); }

 private:
  using Call = Napi::CallbackInfo;

  void Describe(const Call&) { channel_->Post(&Session::Describe); }
  void Index(const Call&) { channel_->Post(&Session::ListIndex); }

  void Packets(const Call& info) {
    const int most = info[0].As<Napi::Number>();
    const bool with_data = info[1].ToBoolean();
    channel_->Post([=](Session& session) { return session.ListPackets(most, with_data); });
  }

  void Seek(const Call& info) {
    const double stamp = info[0].As<Napi::Number>();
    channel_->Post([=](Session& session) { return session.Seek(stamp); });
  }

  void Frames(const Call& info) {
    const double packet_limit = info[0].As<Napi::Number>();
    const int threads = info[1].As<Napi::Number>();
    channel_->Post([=](Session& session) { return session.ListFrames(packet_limit, threads); });
  }

  void Prepare(const Call& info) {
    channel_->Post([rendering = ReadRendering(Properties(info[0]))](Session& session) {
      session.Prepare(rendering);
      return Record();
    });
  }

  void Begin(const Call& info) {
    channel_->Post([plan = ReadPlan(Properties(info[0]))](Session& session) {
      session.Begin(plan);
      return Record();
    });
  }

  // The callback must keep the array, and nothing may touch it, until this job's result or the reader's end.
  void Read(const Call& info) {
    auto output = info[0].As<Napi::Uint8Array>();
    channel_->Post([data = output.Data(), bytes = output.ByteLength()](Session& session) {
      return session.ReadFrame(data, bytes);
    });
  }

  void KeepAlive(const Call& info) { channel_->KeepAlive(info.Env(), info[0].ToBoolean()); }
  void Close(const Call&) { channel_->Close(); }

  const std::shared_ptr<Channel> channel_;
};

Napi::Object Initialize(Napi::Env env, Napi::Object exports) {
  // A damaged header can ask for any amount. The largest picture that is allowed takes half of this.
  av_max_alloc(size_t{1} << 30);
  exports.Set("Reader", Reader::Define(env));
  exports.Set("release", av_version_info());
  exports.Set("libavformatMajor", AV_VERSION_MAJOR(avformat_version()));
  return exports;
}

}  // namespace
}  // namespace surgkit::video

static Napi::Object Initialize(Napi::Env env, Napi::Object exports) { return surgkit::video::Initialize(env, exports); }
NODE_API_MODULE(surgkit_video, Initialize)
