// Runs an exported model without Python. Each input is read from a file of its raw elements, such
// as NumPy's `tofile` writes. The float32 outputs are printed, one on each line.

#include <porcini/session.h>

#include <fstream>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: predict MODEL.mindir INPUT...");
  porcini::Session session(argv[1]);

  std::vector<porcini::HostTensor> inputs = session.make_inputs();
  if (inputs.size() + 2 != static_cast<size_t>(argc)) {
    throw std::runtime_error("the model takes " + std::to_string(inputs.size()) + " input(s).");
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::ifstream file(argv[i + 2], std::ios::binary);
    const auto size = static_cast<std::streamsize>(inputs[i].bytes.size());
    if (!file.read(inputs[i].data<char>(), size) || file.peek() != EOF) {
      throw std::runtime_error(argv[i + 2] + (": expected " + std::to_string(size) + " bytes."));
    }
  }

  for (const porcini::HostTensor& output : session.run(inputs)) {
    if (output.dtype != "float32") continue;
    for (size_t i = 0; i < output.bytes.size() / sizeof(float); ++i) {
      std::cout << output.data<float>()[i] << ' ';
    }
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "predict: " << error.what() << '\n';
  return 1;
}
