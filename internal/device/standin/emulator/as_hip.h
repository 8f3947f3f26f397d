// What only the HIP runtime has.
#include <elf.h>

constexpr u64 launchEnd = 3, widestGrid = 0xffffffff;

static bool fitsCard(const char *image) {
	static const std::map<u32, std::string> architectures = {{0x3f, "gfx90a"}, {0x41, "gfx1100"}, {0x4c, "gfx942"}};
	Elf64_Ehdr header;
	memcpy(&header, image, sizeof header);
	auto found = architectures.find(header.e_flags & 0xff);
	return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AMDGPU && found != architectures.end() &&
	       found->second == settings().architecture;
}

extern "C" {

const char *errorName(int status) {
	static const std::map<int, const char *> names = {
	    {InvalidValue, "hipErrorInvalidValue"},     {OutOfMemory, "hipErrorOutOfMemory"},
	    {NotInitialized, "hipErrorNotInitialized"}, {NoDevice, "hipErrorNoDevice"},
	    {InvalidDevice, "hipErrorInvalidDevice"},   {InvalidImage, "hipErrorInvalidImage"},
	    {InvalidContext, "hipErrorInvalidContext"}, {SystemFailure, "hipErrorOperatingSystem"},
	    {InvalidHandle, "hipErrorInvalidHandle"},   {NotFound, "hipErrorNotFound"},
	    {NotReady, "hipErrorNotReady"},             {IllegalAddress, "hipErrorIllegalAddress"},
	    {LaunchFailed, "hipErrorLaunchFailure"},
	};
	return names.count(status) ? names.at(status) : "hipErrorUnknown";
}

const char *errorText(int status) { return reasonFor(status); }

int deviceProperties(void *properties, int card) {
	constexpr size_t size = 792, architectureOffset = 396;
	return onLibrary(__func__, [&] {
		cardAt(card);
		poison(properties, size);
		strcpy(static_cast<char *>(properties) + architectureOffset, (settings().architecture + ":sramecc+:xnack-").c_str());
	});
}

int setDevice(int card) {
	return uncounted([&] { current = &cardAt(card); });
}
}
