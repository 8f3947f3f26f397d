// What only the CUDA driver has.

constexpr u64 launchEnd = 0, widestGrid = 0x7fffffffull * mostThreads;

static bool fitsCard(const char *image) { return memcmp(image, "\x50\xed\x55\xba", 4) == 0; } // a fat binary

extern "C" {

int errorName(int status, const char **name) {
	static const std::map<int, const char *> names = {
	    {InvalidValue, "CUDA_ERROR_INVALID_VALUE"},     {OutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY"},
	    {NotInitialized, "CUDA_ERROR_NOT_INITIALIZED"}, {NoDevice, "CUDA_ERROR_NO_DEVICE"},
	    {InvalidDevice, "CUDA_ERROR_INVALID_DEVICE"},   {InvalidImage, "CUDA_ERROR_INVALID_IMAGE"},
	    {InvalidContext, "CUDA_ERROR_INVALID_CONTEXT"}, {SystemFailure, "CUDA_ERROR_OPERATING_SYSTEM"},
	    {InvalidHandle, "CUDA_ERROR_INVALID_HANDLE"},   {NotFound, "CUDA_ERROR_NOT_FOUND"},
	    {NotReady, "CUDA_ERROR_NOT_READY"},             {IllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS"},
	    {LaunchFailed, "CUDA_ERROR_LAUNCH_FAILED"},
	};
	*name = names.count(status) ? names.at(status) : nullptr;
	return *name ? 0 : InvalidValue;
}

int errorText(int status, const char **text) {
	*text = reasonFor(status);
	return 0;
}

int deviceAttribute(int *value, int attribute, int card) {
	constexpr int major = 75, minor = 76;
	return onLibrary(__func__, [&] {
		cardAt(card);
		require(attribute == major || attribute == minor, InvalidValue, "that attribute is not emulated");
		int capability = std::stoi(settings().architecture.substr(strlen("sm_")));
		*value = attribute == major ? capability / 10 : capability % 10;
	});
}

int contextRetain(void **context, int card) {
	return onLibrary(__func__, [&] { cardAt(card).users++, *context = &cardAt(card); });
}

int contextRelease(int card) {
	return uncounted([&] { require(cardAt(card).users-- > 0, InvalidContext, "the context was not retained"); });
}

// A card's contexts are not kept apart, as its cards are.
int contextCreate(void **context, unsigned, int card) { return contextRetain(context, card); }

int contextDestroy(void *context) {
	return uncounted([&] { require(static_cast<Card *>(context)->users-- > 0, InvalidContext, "the context has been destroyed"); });
}

int setContext(void *context) {
	return uncounted([&] {
		current = static_cast<Card *>(context);
		require(!current || current->users > 0, InvalidContext, "the context has been released");
	});
}
}
