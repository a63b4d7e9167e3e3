// The driver's error codes. A call is refused by throwing one.
#pragma once

namespace nogpu {

enum Status : int {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kNoDevice = 100,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kUnsupportedLimit = 215,
  kPeerAccessUnsupported = 217,
  kInvalidPtx = 218,
  kFileNotFound = 301,
  kOperatingSystem = 304,
  kInvalidHandle = 400,
  kIllegalState = 401,
  kLossyQuery = 402,
  kNotFound = 500,
  kNotReady = 600,
  kLaunchOutOfResources = 701,
  kPeerAccessAlreadyEnabled = 704,
  kPeerAccessNotEnabled = 705,
  kContextIsDestroyed = 709,
  kAlreadyRegistered = 712,
  kNotRegistered = 713,
  kCooperativeLaunchTooLarge = 720,
  kNotPermitted = 800,
  kNotSupported = 801,
  kCaptureUnsupported = 900,
  kCaptureInvalidated = 901,
  kCaptureMerge = 902,
  kCaptureUnmatched = 903,
  kCaptureUnjoined = 904,
  kCaptureIsolation = 905,
  kCaptureImplicit = 906,
  kCapturedEvent = 907,
  kCaptureWrongThread = 908,
  kUpdateFailure = 910,
  kInvalidClusterSize = 912,
};

inline void require(bool isMet, Status otherwise = kInvalidValue) {
  if (!isMet) throw otherwise;
}

// Dereferences a pointer from the program, and refuses the call if it is null.
template <class Value>
Value& given(Value* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// For a result that the program need not ask for.
template <class Target, class Value>
void storeIfAsked(Target* target, Value value) {
  if (target) *target = value;
}

}  // namespace nogpu
